"""YouTube's pages, player and captions on loopback. Use: `FakeYouTube(new_site(), monkeypatch)`."""

import json
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

WATCH_PAGE = '<script>ytcfg.set({"INNERTUBE_API_KEY":"test"})</script>'
CONSENT_PAGE = '<form action="https://consent.youtube.com/s"><input name="v" value="cb.1"></form>'
# Each is (text, start, duration).
CAPTIONS = (("Welcome aboard.", 0.4, 2.0), ("Mind the gap.", 61.5, 3.0), ("Last stop.", 300.9, 2.0))
# Each is the player's status, its reason, and perhaps its error screen.
UNAVAILABLE = ("ERROR", "This video is unavailable")
PRIVATE = ("LOGIN_REQUIRED", "This video is private")
AGE_RESTRICTED = ("LOGIN_REQUIRED", "This video may be inappropriate for some users.")
BOT_CHECK = ("LOGIN_REQUIRED", "Sign in to confirm you’re not a bot")
_LATER = {"subreason": {"runs": [{"text": "This content isn't available, "}, {"text": "try again later."}]}}
RATE_LIMIT = ("UNPLAYABLE", "Video unavailable", {"playerErrorMessageRenderer": _LATER})


def watch_url(id):
    return f"https://www.youtube.com/watch?v={id}"


def timed_text(captions):
    lines = (f'<text start="{start}" dur="{dur}">{escape(text)}</text>' for text, start, dur in captions)
    return f'<?xml version="1.0" encoding="utf-8" ?><transcript>{"".join(lines)}</transcript>'


def playlist_items(ids, token=None, layout="renderer"):
    command = {"continuationCommand": {"token": token}}
    if layout == "renderer":
        items = [{"playlistVideoRenderer": {"videoId": id}} for id in ids]
        more = {"continuationItemRenderer": {"continuationEndpoint": command}}
    elif layout in ("shorts", "reels"):
        cells = (_short(id) if layout == "shorts" else {"reelItemRenderer": {"videoId": id}} for id in ids)
        items = [{"richItemRenderer": {"content": cell}} for cell in cells]
        more = {"continuationItemRenderer": {"continuationEndpoint": command}}
    else:
        items = [{"lockupViewModel": {"contentId": id}} for id in ids]
        more = {"continuationItemViewModel": {"continuationCommand": {"innertubeCommand": command}}}
    return [*items, more] if token else items


def _short(id):
    return {"shortsLockupViewModel": {"onTap": {"innertubeCommand": {"reelWatchEndpoint": {"videoId": id}}}}}


def _track(id, name, translatable):
    code, _, kind = name.partition(":")
    return {
        "baseUrl": f"https://www.youtube.com/api/timedtext?v={id}&track={name}&fmt=srv3",
        "name": {"runs": [{"text": code}]},
        "languageCode": code,
        "isTranslatable": translatable,
        **({"kind": kind} if kind else {}),
    }


def _query(call):
    return dict(parse_qsl(urlsplit(call.path).query))


class FakeYouTube:
    def __init__(self, site, monkeypatch):
        self.site = site
        # By video id: the player's answer, and the captions of each track.
        self.players = {}
        self.tracks = {}
        self.continuations = {}
        site.serve("/watch", WATCH_PAGE)
        site.routes["/youtubei/v1/player"] = self._player
        site.routes["/youtubei/v1/browse"] = self._browse
        site.routes["/api/timedtext"] = self._captions
        monkeypatch.setenv("LOADSTONE_YOUTUBE_URL", site.origin)
        monkeypatch.setattr("loadstone._sources.youtube.source.PAUSE", 0.0)
        monkeypatch.setattr("loadstone._net.fetcher._FIRST_BACKOFF", 0.01)

    def add(self, id, captions=CAPTIONS, *, tracks=None, translations=("de", "fr"), **details):
        """`tracks` maps "en", or "en:asr" for a generated one, to captions. Translations start "[de]"."""
        self.tracks[id] = {"en": captions} if tracks is None else tracks
        listed = {
            "captionTracks": [_track(id, name, bool(translations)) for name in self.tracks[id]],
            "translationLanguages": [
                {"languageCode": code, "languageName": {"runs": [{"text": code}]}} for code in translations
            ],
        }
        self.players[id] = {
            "playabilityStatus": {"status": "OK"},
            "captions": {"playerCaptionsTracklistRenderer": listed} if self.tracks[id] else {},
            "videoDetails": {
                "videoId": id,
                "title": "A tram ride",
                "author": "Tram Channel",
                "shortDescription": "From end to end.",
                "lengthSeconds": "310",
                "viewCount": "42",
                "thumbnail": {"thumbnails": [{"url": f"https://i.ytimg.com/vi/{id}/default.jpg"}]},
                **details,
            },
        }
        return watch_url(id)

    def refuse(self, id, why):
        status = dict(zip(("status", "reason", "errorScreen"), why, strict=False))
        self.players[id] = {"playabilityStatus": status}
        return watch_url(id)

    def playlist(self, id, videos, *, page_size=100, layout="renderer"):
        pages = [videos[start : start + page_size] for start in range(0, len(videos), page_size)]
        for number, page in enumerate(pages):
            token = f"{id}-{number + 1}" if number + 1 < len(pages) else None
            self.continuations[f"{id}-{number}"] = playlist_items(page, token, layout)
        suggested = playlist_items(["suggestion1"], "more-suggestions", layout)
        data = {"contents": [{"list": {"contents": self.continuations[f"{id}-0"]}}, {"shelf": suggested}]}
        settings = 'ytcfg.set({"INNERTUBE_CLIENT_VERSION":"2.20260101.00.00"});'
        page = f"<script>{settings}var ytInitialData = {json.dumps(data)};</script>"
        self.site.serve(f"/playlist?list={id}", page)
        return f"https://www.youtube.com/playlist?list={id}"

    def feed(self, id, videos):
        """A playlist that only its feed lists."""
        entries = "".join(f"<entry><yt:videoId>{video}</yt:videoId></entry>" for video in videos[:15])
        namespaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:yt="http://www.youtube.com/xml/schemas/2015"'
        self.site.serve(f"/feeds/videos.xml?playlist_id={id}", f"<feed {namespaces}>{entries}</feed>")
        return f"https://www.youtube.com/playlist?list={id}"

    def _player(self, call):
        id = json.loads(call.body)["videoId"]
        if id not in self.players:
            self.refuse(id, UNAVAILABLE)
        call.answer(json.dumps(self.players[id]), headers={"Content-Type": "application/json"})

    def _browse(self, call):
        items = self.continuations[json.loads(call.body)["continuation"]]
        action = {"appendContinuationItemsAction": {"continuationItems": items}}
        call.answer(json.dumps({"onResponseReceivedActions": [action]}))

    def _captions(self, call):
        query = _query(call)
        mark = f"[{query['tlang']}] " if "tlang" in query else ""
        captions = [(mark + text, *times) for text, *times in self.tracks[query["v"]][query["track"]]]
        call.answer(timed_text(captions), headers={"Content-Type": "text/xml"})
