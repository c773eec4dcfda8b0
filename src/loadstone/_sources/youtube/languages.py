"""Which of a video's caption tracks to load."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from loadstone._errors import Failed

if TYPE_CHECKING:
    from youtube_transcript_api import Transcript as Track


def pick_track(tracks: Sequence[Track], languages: Sequence[str], translate: str | None) -> Track:
    wanted = [code for given in languages for code in given.replace(",", " ").split()]
    if translate:
        return _best(tracks, [translate]) or _translated(tracks, wanted, translate)
    if track := _best(tracks, wanted):
        return track
    raise Failed(
        "no-language",
        f"It has no captions in {', '.join(wanted)}, only in {_offer(tracks)}. "
        "Name one with --language, or use --translate.",
    )


def _translated(tracks: Sequence[Track], wanted: Sequence[str], target: str) -> Track:
    translatable = [track for track in tracks if track.is_translatable]
    if not translatable:
        detail = f"YouTube won't translate its captions. Load them with --language: {_offer(tracks)}."
        raise Failed("no-translation", detail)
    track = _best(translatable, wanted) or min(translatable, key=lambda track: track.is_generated)
    offered = [language.language_code for language in track.translation_languages]
    if fitting := [code for code in offered if _fits(code, target)]:
        return track.translate(min(fitting, key=lambda code: _tag(code) != _tag(target)))
    detail = (
        f"YouTube won't translate its captions to {target}. Give --translate one of {', '.join(offered)}."
    )
    raise Failed("no-translation", detail)


def _best(tracks: Sequence[Track], wanted: Iterable[str]) -> Track | None:
    """Language counts first, then written over generated, then the exact region."""
    for code in wanted:
        if fitting := [track for track in tracks if _fits(track.language_code, code)]:
            return min(
                fitting, key=lambda track: (track.is_generated, _tag(track.language_code) != _tag(code))
            )
    return None


def _fits(offered: str, wanted: str) -> bool:
    """`en` and `en-US` fit each other; `zh-Hans` and `zh-Hant` don't."""
    return all(ours == theirs for ours, theirs in zip(_tag(offered), _tag(wanted), strict=False))


def _tag(code: str) -> list[str]:
    return code.lower().replace("_", "-").split("-")


def _offer(tracks: Iterable[Track]) -> str:
    return ", ".join(track.language_code + " (generated)" * track.is_generated for track in tracks) or "none"
