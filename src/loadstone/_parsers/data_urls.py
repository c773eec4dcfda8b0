"""The pictures and other files that a text carries within it, in base64."""

import binascii
import re

from loadstone._parsers.detect import name_for
from loadstone._parsers.file import File
from loadstone._parsers.pictures import Pictures
from loadstone._regex import lazy_regex

# A shorter one may be an example of the syntax.
_SHORTEST = 200
_DATA_URL = lazy_regex(
    rf"data:(?P<type>[\w/+.-]{{1,100}})(?:;[\w=.-]{{1,50}}){{0,3}};base64,(?P<data>[\w+/=]{{{_SHORTEST},}}+)",
    re.ASCII,
)
_PICTURE_URL = lazy_regex(f"(?=data:image/){_DATA_URL.pattern}", re.ASCII)
# A PNG, JPEG or GIF file.
_BARE_PICTURE = lazy_regex(r"\s*+(?:iVBORw0KGg|/9j/|R0lGOD)[\w+/=\s]++", re.ASCII)


def from_base64(text: str | bytes) -> bytes:
    """As much as there is, even if it was cut off."""
    data = re.sub(rb"[^A-Za-z0-9+/]", b"", text.encode(errors="replace") if isinstance(text, str) else text)
    return binascii.a2b_base64(data[: len(data) - (len(data) % 4 == 1)] + b"==")


def without_pictures(text: str, pictures: Pictures) -> str:
    """What a picture says follows the paragraph that held it."""
    if len(text) < _SHORTEST:
        return text
    if _BARE_PICTURE.fullmatch(text):
        return pictures.text(from_base64(text))
    if ";base64," not in text:
        return text
    written = []
    for paragraph in text.split("\n\n"):
        read = (pictures.text(from_base64(url["data"])) for url in _PICTURE_URL.finditer(paragraph))
        written += [_PICTURE_URL.sub("", paragraph), *filter(None, read)]
    return "\n\n".join(written)


def without_files(markdown: str, file: File, pictures: Pictures) -> str:
    """As `without_pictures`, and any other file within the text is attached."""

    def attach(url: re.Match[str]) -> str:
        file.attach(name_for(url["type"]), from_base64(url["data"]))
        return ""

    return _DATA_URL.sub(attach, without_pictures(markdown, pictures))
