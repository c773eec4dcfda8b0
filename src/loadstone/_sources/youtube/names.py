"""The ways to name a video or a playlist."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl

from loadstone._errors import UsageError

ORIGIN = "https://www.youtube.com"
_URL = re.compile(
    r"(?:(?:https?:)?//)?(?:(?:www|m|music)\.)?(?P<host>youtube(?:-nocookie)?\.com|youtu\.be)"
    r"/(?P<path>[^?#]*)\??(?P<query>[^#]*)(?:#.*)?",
    re.I,
)
_WITH_ID_IN_PATH = ("shorts", "embed", "live", "v", "watch")
_CHANNEL = re.compile(r"@|(channel|c|user)/")
_VIDEO_ID = re.compile(r"[\w-]{11}", re.A)
_PLAYLIST_ID = re.compile(r"[\w-]+", re.A)
_BARE_PLAYLIST_ID = re.compile(r"(PL|UU|FL|OLAK5uy_)[\w-]{10,}", re.A)


class Target(NamedTuple):
    id: str
    is_playlist: bool = False

    @property
    def url(self) -> str:
        return f"{ORIGIN}/playlist?list={self.id}" if self.is_playlist else f"{ORIGIN}/watch?v={self.id}"


def is_video_id(text: object) -> bool:
    return isinstance(text, str) and _VIDEO_ID.fullmatch(text) is not None


def is_youtube_url(name: str) -> bool:
    """Whether a URL is meant to lead to videos. The rest of youtube.com is a site like any other."""
    if not (url := _URL.fullmatch(name)):
        return False
    page = url["path"].partition("/")[0]
    is_short = url["host"].lower() == "youtu.be"
    return is_short or page in (*_WITH_ID_IN_PATH, "playlist") or _CHANNEL.match(url["path"]) is not None


def target_of(name: str) -> Target:
    """What an id or URL names. A video that is being watched within a playlist is only that video."""
    name = name.strip()
    video, playlist = _ids_in(url) if (url := _URL.fullmatch(name)) else (name, "")
    if is_video_id(video):
        return Target(video)
    if _BARE_PLAYLIST_ID.fullmatch(name):
        return Target(name, is_playlist=True)
    if not video and _PLAYLIST_ID.fullmatch(playlist):
        return Target(playlist, is_playlist=True)
    raise UsageError(
        f"{name!r} names no YouTube video or playlist; a video's id has 11 characters, "
        "and a channel's videos are loaded through its playlists"
    )


def _ids_in(url: re.Match[str]) -> tuple[str, str]:
    query = dict(parse_qsl(url["query"].replace("&amp;", "&")))
    page, _, rest = url["path"].strip("/").partition("/")
    if url["host"].lower() == "youtu.be":
        video = page
    elif page in _WITH_ID_IN_PATH and rest not in ("videoseries", "live_stream"):  # 11 characters, but no ids
        video = rest or query.get("v", "")
    else:
        video = ""
    # Links are often made by adding "?t=90" or "&t=90" to whatever was there.
    return re.split("[?&]", video)[0], query.get("list", "")
