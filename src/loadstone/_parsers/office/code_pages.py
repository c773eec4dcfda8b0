"""The code pages in which Windows stored text before Unicode."""

import codecs

SYMBOL_CHARSET = 2
_CHARSETS = {0: 1252, 77: 10000, 78: 932, 79: 949, 80: 936, 81: 950, 83: 1255, 84: 1256, 85: 10006, 86: 10081}
_CHARSETS |= {88: 10029, 89: 10007, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950, 161: 1253, 162: 1254}
_CHARSETS |= {163: 1258, 177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850}
_NAMES = {10000: "mac-roman", 10001: "cp932", 10002: "cp950", 10003: "cp949", 10006: "mac-greek"}
_NAMES |= {10007: "mac-cyrillic", 10008: "gbk", 10029: "mac-latin2", 10081: "mac-turkish", 20866: "koi8-r"}
_NAMES |= {54936: "gb18030", 65001: "utf-8", 1200: "utf-16-le"} | {
    28590 + part: f"iso8859-{part}" for part in (2, 5, 7, 9, 15)
}
# Whole ids, and then those of languages in any country.
_LANGUAGES = {950: {0x404, 0xC04}, 1251: {0xC1A, 0x02, 0x19, 0x22, 0x23, 0x2F}, 936: {0x04}, 932: {0x11}}
_LANGUAGES |= {949: {0x12}, 874: {0x1E}, 1250: {0x05, 0x0E, 0x15, 0x18, 0x1A, 0x1B, 0x1C, 0x24}, 1253: {0x08}}
_LANGUAGES |= {1254: {0x1F}, 1255: {0x0D}, 1256: {0x01, 0x20, 0x29}, 1257: {0x25, 0x26, 0x27}, 1258: {0x2A}}


def codec_of(code_page: int) -> str:
    """Python's name for a code page, or "" if it has none."""
    try:
        return codecs.lookup(_NAMES.get(code_page, f"cp{code_page}")).name
    except LookupError:
        return ""


def charset_codec(charset: int) -> str:
    """The same for a font's character set. A symbol font's codes are those of its glyphs."""
    return "latin-1" if charset == SYMBOL_CHARSET else codec_of(_CHARSETS.get(charset, 0))


def language_codec(language: int) -> str:
    """The same for a language's id."""
    found = (page for page, languages in _LANGUAGES.items() if {language, language & 0x3FF} & languages)
    return codec_of(next(found, 1252))
