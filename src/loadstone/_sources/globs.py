"""One gitignore-style pattern, matched name by name.

pathspec says only whether a whole path matches. A walk must also know which name did, and whether anything
below a folder could.
"""

import fnmatch
import re
from collections.abc import Callable, Sequence
from functools import lru_cache

# Git's escapes, its "[^a]" and its "[[:digit:]]", which fnmatch spells otherwise.
_CLASSES = {
    "digit": "0-9",
    "xdigit": "0-9a-fA-F",
    "lower": "a-z",
    "upper": "A-Z",
    "alpha": "a-zA-Z",
    "alnum": "a-zA-Z0-9",
    "blank": " \t",
    "space": " \t-\r",
    "cntrl": "\0-\x1f\x7f",
    "punct": '"-/!:-@[-`{-~',
    "graph": '"-~!',
    "print": " -~",
}
_GIT_ONLY = re.compile(rf"\\(.)|\[\^|\[:({'|'.join(_CLASSES)}):\]")


class Glob:
    def __init__(self, pattern: str) -> None:
        self._only_folders = pattern.endswith("/")
        body = pattern.removesuffix("/")
        self._segments = body.removeprefix("/").split("/") if "/" in body else ["**", body]
        if self._segments[-1] == "**":
            self._segments.append("*")
        self._last = matcher(self._segments[-1])
        # The segments that say something about a name.
        self.words = [segment for segment in self._segments if segment.strip("*")]

    def matches(self, names: Sequence[str], is_folder: bool) -> bool:
        """Whether it matches this very path, rather than a folder above it."""
        if not self._last(names[-1]) or (self._only_folders and not is_folder):
            return False
        return len(self._segments) in self._places(names)

    def reaches(self, names: Sequence[str], is_folder: bool) -> bool:
        """Whether it matches the path, a folder above it, or possibly something below it."""
        above = (self.matches(names[:end], True) for end in range(1, len(names)))
        return any(above) or bool(self._places(names) if is_folder else self.matches(names, False))

    def _places(self, names: Sequence[str]) -> set[int]:
        """How many segments the names may have used up."""
        segments, places = self._segments, {0}
        for name in names:
            following = set()
            for place in places:
                while segments[place : place + 1] == ["**"]:
                    following.add(place)
                    place += 1
                if place < len(segments) and matcher(segments[place])(name):
                    following.add(place + 1)
            places = following
        return places


@lru_cache(maxsize=4096)
def matcher(segment: str) -> Callable[[str], object]:
    """The test of a name. fnmatch's expressions don't backtrack, whatever a stranger's pattern holds."""
    return re.compile(fnmatch.translate(_GIT_ONLY.sub(_respelt, segment))).match


def _respelt(found: re.Match[str]) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", found[1]) if found[1] else _CLASSES.get(found[2], "[!")
