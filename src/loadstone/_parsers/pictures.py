"""The pictures that stand beside a file's text: read with --ocr, and otherwise counted."""

import hashlib
import io
from collections.abc import Callable, Hashable

from loadstone._errors import Failed
from loadstone._omissions import PICTURES
from loadstone._parsers.file import File

# In points. What is shorter is an icon, and what is thinner a rule.
_LONG_SIDE, _SHORT_SIDE = 90, 18
POINTS_IN_PIXEL = 0.75
# A smaller file is a patch of colour, however far it is stretched.
_FEWEST_BYTES = 150


def may_hold_text(size: tuple[float, float]) -> bool:
    return max(size) >= _LONG_SIDE and min(size) >= _SHORT_SIDE


class Pictures:
    """One file's pictures. Each is read or counted where it first appears."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._texts: dict[Hashable, str] = {}
        self._can_read = file.options.ocr

    def text(self, data: bytes, size: tuple[float, float] | None = None) -> str:
        """The Markdown of an image file that is shown at a size in points, or else at its own."""
        if len(data) < _FEWEST_BYTES or not may_hold_text(size or _own_size(data)):
            return ""
        return self.drawn_text(hashlib.sha256(data).digest(), lambda: data)

    def drawn_text(self, identity: Hashable, draw: Callable[[], bytes]) -> str:
        """The same for a picture that is large enough, and becomes an image file only if it is to be read."""
        if identity in self._texts:
            self._file.omit("repeated", self._texts[identity])
            return ""
        text = self._read(draw()) if self._can_read else None
        if text is None:
            self._file.omitted[PICTURES] += 1
        return self._texts.setdefault(identity, text or "")

    def _read(self, data: bytes) -> str | None:
        """None if the picture can't be read, or gives only noise."""
        from loadstone._parsers import ocr

        try:
            return ocr.picture_text(data, self._file.options.ocr_language)
        except Failed as problem:
            if problem.reason == "ocr-unavailable":
                self._can_read = False
                self._file.warn(f"The pictures in {self._file.name} were not read. {problem.detail}")
            return None


def _own_size(data: bytes) -> tuple[float, float]:
    """A picture in an unknown format is taken to be large enough."""
    import imagesize  # type: ignore[import-untyped]

    width, height = imagesize.get(io.BytesIO(data))
    return (width * POINTS_IN_PIXEL, height * POINTS_IN_PIXEL) if width > 0 else (_LONG_SIDE, _LONG_SIDE)
