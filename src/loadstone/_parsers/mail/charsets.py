"""Mail's bytes as text. Its labels are often wrong or absent."""

import binascii
import re
from contextlib import suppress

from loadstone._parsers.data_urls import from_base64
from loadstone._parsers.file import File
from loadstone._parsers.plain import read_text

# Programs name the standard, and write Windows' extension of it.
_SUPERSETS = {
    **dict.fromkeys(("iso-8859-1", "latin1", "latin-1", "iso8859-1"), "cp1252"),
    **dict.fromkeys(("gb2312", "gbk", "x-gbk"), "gb18030"),
    **dict.fromkeys(("ks_c_5601-1987", "euc-kr"), "cp949"),
    **dict.fromkeys(("shift_jis", "shift-jis", "x-sjis", "windows-31j"), "cp932"),
    **dict.fromkeys(("tis-620", "windows-874"), "cp874"),
    "iso-2022-jp": "iso2022_jp_ext",
    "iso-8859-8-i": "cp1255",
    "iso-8859-9": "cp1254",
    "big5": "cp950",
}
# No Western language has four accented letters in a row.
_NOT_WESTERN = re.compile(rb"[\xa1-\xff]{3}[\xc0-\xff]|[\xc0-\xff][\xa1-\xff]{3}")
_REPEATS = re.compile(rb"([\xa1-\xff])\1++")
# A sign that is part of no word, as in £50, tells a detector nothing, and it might read Ł50.
_IN_WORD = re.compile(rb"\0|[\x80-\xff](?:[A-Za-z\x80-\xff]|(?<=[A-Za-z].))")
_ENCODED_WORD = re.compile(r"=\?([^?*\s]++)[^?\s]*+\?([bq])\?([^?]*+)\?=", re.IGNORECASE)
# A character may be split between two words of a run.
_ENCODED_RUN = re.compile(
    r"=\?([^?*\s]++)[^?\s]*+\?[bq]\?[^?]*+\?=(?:\s*+=\?\1\?[bq]\?[^?]*+\?=)*+(?:\s++(?==\?))?", re.IGNORECASE
)


def decoded(data: bytes, label: str | None, file: File) -> str:
    """Bytes that are sound UTF-8 are seldom anything else. The label is believed if they fit it."""
    if file.options.encoding and not data.isascii():
        return read_text(File("body", data, file.options, warnings=file.warnings))
    label = (label or "ascii").lower()
    stated = _SUPERSETS.get(label, label)
    is_narrow = stated.startswith("utf-16") and data.isascii() and b"\0" not in data
    if is_narrow or (stated == "cp1252" and _NOT_WESTERN.search(_REPEATS.sub(rb"\1", data))):
        stated = "ascii"
    elif stated in ("ascii", "us-ascii") and not _IN_WORD.search(data):
        stated = "cp1252"
    for encoding in (stated, "ascii") if data.isascii() else ("utf-8-sig", stated):
        with suppress(LookupError, ValueError):
            return data.decode(encoding)
    # One bad byte in a long text does not make its label wrong.
    with suppress(LookupError, ValueError):
        text = data.decode(stated, "replace")
        if 20 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore")):
            return read_text(File("body", data, file.options, charset=stated, warnings=file.warnings))
    return read_text(File("body", data, file.options, warnings=file.warnings))


def header_text(header: str, label: str | None, file: File) -> str:
    """Raw bytes, which the mail parser gives as surrogates, are taken to be in the body's charset."""
    if not header.isascii() or "\x1b" in header:
        header = decoded(header.encode(errors="surrogateescape"), label, file)
    return decoded_words(header, file)


def decoded_words(header: str, file: File) -> str:
    """The standard library would believe each word's label, and is slow on a long list of addresses."""

    def text_of(run: re.Match[str]) -> str:
        data = b"".join(
            from_base64(text) if coding in "bB" else binascii.a2b_qp(text.encode(), header=True)
            for _, coding, text in _ENCODED_WORD.findall(run[0])
        )
        return decoded(data, run[1], file)

    return " ".join(_ENCODED_RUN.sub(text_of, header).split())
