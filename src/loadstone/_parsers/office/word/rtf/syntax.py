"""RTF's bytes as a tree of groups, control words and text."""

from __future__ import annotations

import binascii
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple, TypeAlias

from loadstone._parsers.detect import is_binary
from loadstone._parsers.file import File, too_deep
from loadstone._parsers.office.code_pages import charset_codec, codec_of
from loadstone._parsers.office.word.legacy import Font, font_named

# The groups that hold no text of the document, though they need not be marked as optional.
NOT_TEXT = frozenset(
    [
        "fonttbl",
        "colortbl",
        "stylesheet",
        "info",
        "listtable",
        "listoverridetable",
        "revtbl",
        "filetbl",
        "generator",
        "userprops",
        "template",
        "pn",
        "pnseclvl",
        "xe",
        "tc",
        "ftnsep",
        "ftnsepc",
        "ftncn",
        "aftnsep",
        "aftnsepc",
        "aftncn",
        "nonshppict",
        "nonesttables",
        "bkmkstart",
        "bkmkend",
        "objdata",
        "objclass",
        "objname",
        "datafield",
        "private",
    ]
)
_ESCAPE = rb"\\'[0-9a-fA-F]{2}|\\[\\{}]"
_TOKEN = re.compile(
    rb"[\r\n]*+(?:\\([a-zA-Z]++)(-?\d{1,10})?\d*+ ?|([{}])|((?:[^\\{}]++|%b)+)|\\(.)|\\?\Z)" % _ESCAPE,
    re.DOTALL,
)
_ESCAPES = re.compile(rb"((?:\\'[0-9a-fA-F]{2})+)|\\(.)")
# What counts as one character of those that stand in for a \u.
_STAND_IN = re.compile(rb"[\r\n]*+(?:%b|\\[a-zA-Z]++(?:-?\d++)? ?|\\.|[^{}])" % _ESCAPE, re.DOTALL)
_NOT_HEX = bytes(set(range(256)) - set(b"0123456789abcdefABCDEF"))
_CHARACTERS = {"tab": "\t", "line": "\n", "emdash": "—", "endash": "–", "bullet": "•", "~": "\xa0", "_": "-"}
_CHARACTERS |= {"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "zwj": "\u200d", "\t": "\t"}
_CHARACTERS |= {
    "zwnj": "\u200c",
    "emspace": " ",
    "enspace": " ",
    "qmspace": " ",
    "column": "\n",
    "page": "\n",
}
_CHARACTERS |= {f"p{base}tab{side}": "\t" for base in ("mar", "ind") for side in ("ql", "qc", "qr")}
_TABLES = ("fonttbl", "colortbl", "stylesheet", "info", "listtable", "listoverridetable")
_DEFAULT_SHIFT = 6
_CODE_PAGES = {"mac": 10000, "pc": 437, "pca": 850}
_SCRIPTS = ("loch", "hich", "dbch", "ltrch", "rtlch")
_ENCODING_WORDS = {"f", "af", "plain", "uc", "deff", "ansicpg", *_CODE_PAGES, *_SCRIPTS}


class RtfText(NamedTuple):
    """It is decoded only when asked for, since most of a file may be pictures in hex."""

    stored: bytes | str
    font: Font

    def __str__(self) -> str:
        if isinstance(self.stored, str):
            return self.stored
        data = _ESCAPES.sub(_unescaped, self.stored.translate(None, b"\r\n"))
        return data.decode(self.font.codec, "replace")


def _unescaped(match: re.Match[bytes]) -> bytes:
    return match[2] or binascii.unhexlify(match[1].replace(b"\\'", b""))


# A word and its number, which is 1 if it has none.
Control: TypeAlias = tuple[str, int]


@dataclass(slots=True)
class RtfGroup:
    items: list[Control | RtfText | RtfGroup] = field(default_factory=list)
    # Its first control word.
    name: str = ""
    # It opens with \*, so a reader that doesn't know it must pass over it.
    is_optional: bool = False
    # What \bin brings.
    binary: bytes = b""
    # The font that is set at its end, if that is one of symbols.
    symbol_font: str = ""

    @property
    def words(self) -> dict[str, int]:
        return dict(item for item in self.items if not isinstance(item, RtfText | RtfGroup))

    @property
    def text(self) -> str:
        """With that of the groups within it which only format text."""
        return "".join(
            str(item) if isinstance(item, RtfText) else item.text
            for item in self.items
            if isinstance(item, RtfText) or (isinstance(item, RtfGroup) and not item.is_optional)
        )

    def data(self) -> bytes:
        """The bytes of a picture or an object."""
        texts = (item.stored for item in self.items if isinstance(item, RtfText))
        digits = b"".join(text for text in texts if isinstance(text, bytes)).translate(None, _NOT_HEX)
        return self.binary or binascii.unhexlify(digits[: len(digits) & ~1])

    def groups(self, *names: str) -> Iterator[RtfGroup]:
        """Those of these names within it, at any depth but not within each other; or else all its own."""
        for item in self.items:
            if isinstance(item, RtfGroup):
                yield from [item] if not names or item.name in names else item.groups(*names)

    def find(self, *names: str) -> RtfGroup:
        """The first such group, or an empty one."""
        return next(self.groups(*names), None) or RtfGroup()


class _Encoding(NamedTuple):
    """What a group's text is decoded by."""

    font: int | None = None
    script: str = ""
    double_byte_font: int | None = None
    right_to_left_font: int | None = None
    stand_ins: int = 1


def tree_of_rtf(file: File, data: bytes) -> tuple[RtfGroup, bool]:
    """The document's group, and whether it came to its end."""
    parser = _Parser(file, data)
    return parser.read(), parser.is_whole


class _Parser:
    def __init__(self, file: File, data: bytes) -> None:
        self._file, self._data = file, data
        self._at, self._end = data.find(b"{") + 1, len(data)
        self._group, self._encoding = RtfGroup(), _Encoding()
        self._outer: list[tuple[RtfGroup, _Encoding]] = []
        self._fonts: dict[int | None, Font] = {}
        self._plain_font = Font("cp1252")
        self._default_font = self._high_surrogate = 0
        self.is_whole = False

    def read(self) -> RtfGroup:
        while self._at < self._end and (token := _TOKEN.match(self._data, self._at, self._end)):
            self._at = token.end()
            word, number, brace, text, symbol = token.groups()
            if word:
                self._control(word.decode(), int(number or (_DEFAULT_SHIFT if word in (b"up", b"dn") else 1)))
            elif text:
                self._group.items.append(RtfText(text, self._font()))
            elif brace == b"{":
                self._open()
            elif brace:
                self._close()
            elif symbol == b"*":
                self._group.is_optional |= not self._group.name
            elif symbol:
                self._control("par" if symbol in b"\r\n" else symbol.decode("latin-1"), 1)
        while self._outer:
            self._close()
        return self._group

    def _open(self) -> None:
        if len(self._outer) >= self._file.options.max_nesting:
            raise too_deep(self._file)
        self._outer.append((self._group, self._encoding))
        self._group = RtfGroup()

    def _close(self) -> None:
        if not self._outer:
            self._end_document()
            return
        group = self._group
        group.symbol_font = self._font().name
        self._group, self._encoding = self._outer.pop()
        if group.name == "fonttbl":
            self._fonts |= _fonts_of(group, self._plain_font.codec)
        if group.name == "upr" and (in_unicode := group.find("ud")).items:
            self._group.items += in_unicode.items
        else:
            self._group.items.append(group)

    def _end_document(self) -> None:
        """A stray brace must not cost the text after it, but what follows the real end may be any bytes."""
        if not self.is_whole:
            rest = self._data[self._at :].partition(b"\0")[0]
            self._end = self._at + (0 if is_binary(rest) else rest.rfind(b"}") + 1)
        self.is_whole = True

    def _control(self, word: str, number: int) -> None:
        if word in ("pard", "par") and self._group.name in _TABLES and self._outer:
            self._close()  # its brace was lost, and it must not swallow the text
        group = self._group
        group.name = group.name or word
        if word == "u":
            self._unicode(number)
        elif word in _CHARACTERS:
            group.items.append(RtfText(_CHARACTERS[word], self._plain_font))
        elif word == "bin":
            group.binary = self._data[self._at : self._at + max(number, 0)]
            self._at += len(group.binary)
        else:
            group.items.append((word, number))
            if word in _ENCODING_WORDS:
                self._set_encoding(word, number)

    def _unicode(self, number: int) -> None:
        code = number if 0xFFFF < number <= 0x10FFFF else number & 0xFFFF
        if 0xDC00 <= code < 0xE000 and self._high_surrogate:
            code = 0x10000 + ((self._high_surrogate & 0x3FF) << 10 | code & 0x3FF)
        self._high_surrogate = code if 0xD800 <= code < 0xDC00 else 0
        if not self._high_surrogate:
            self._group.items.append(RtfText(chr(code), self._font()))
        for _ in range(self._encoding.stand_ins):
            if not (stand_in := _STAND_IN.match(self._data, self._at)):
                break
            self._at = stand_in.end()

    def _set_encoding(self, word: str, number: int) -> None:
        font, script, double_byte, right_to_left, stand_ins = self._encoding
        if word in _SCRIPTS:
            script = word
        elif word in ("f", "af"):
            font = number if word == "f" else font
            double_byte = number if script == "dbch" else double_byte
            right_to_left = number if script == "rtlch" else right_to_left
            script = "" if word == "f" else script
        elif word == "plain":
            font, script, double_byte, right_to_left = None, "", None, None
        elif word == "uc":
            stand_ins = number
        elif word == "deff":
            self._default_font = number
        elif codec := codec_of(_CODE_PAGES.get(word, number)):
            self._plain_font = Font(codec)
        self._encoding = _Encoding(font, script, double_byte, right_to_left, stand_ins)

    def _font(self) -> Font:
        font, script, double_byte, right_to_left, _ = self._encoding
        other = double_byte if script == "dbch" else right_to_left if script == "rtlch" else None
        own = self._fonts.get(self._default_font if font is None else font, self._plain_font)
        return own if other not in self._fonts or self._fonts[other].name else self._fonts[other]


def _fonts_of(table: RtfGroup, default: str) -> dict[int | None, Font]:
    """A font's entry need not have a group to itself."""
    entries: list[RtfGroup] = []
    for item in chain.from_iterable(map(_entry_items, table.items)):
        if not isinstance(item, RtfText | RtfGroup) and item[0] == "f":
            entries.append(RtfGroup())
        if entries:
            entries[-1].items.append(item)
    return {entry.words["f"]: _font_of(entry, default) for entry in entries}


def _entry_items(item: Control | RtfText | RtfGroup) -> list[Control | RtfText | RtfGroup]:
    return item.items if isinstance(item, RtfGroup) and not item.is_optional else [item]


def _font_of(entry: RtfGroup, default: str) -> Font:
    name, words = entry.text.partition(";")[0].strip(), entry.words
    charset = words.get("fcharset", 1)
    codec = codec_of(words.get("cpg", 0)) or (charset_codec(charset) if charset else "")
    # Some writers call every font Western, and give the document's code page as the true one.
    return font_named(
        name, codec, "cp1252" if charset == 0 and default not in ("cp1251", "utf-8") else default
    )
