"""Text as the search index reads it, and the names that an input is found by.

SQLite splits words at spaces and punctuation, and folds case and Latin accents. This does what it leaves.
Whoever changes what comes out must raise `VERSION` in `_store/passages.py`.
"""

import functools
import os
import re
import string
import unicodedata
from urllib.parse import unquote

from loadstone._regex import lazy_regex

# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean: no space says where a word or its stem ends.
UNSPACED = lazy_regex(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff]"
)
# Latin letters that are no plain one with an accent.
_SPELLED_OUT = dict(zip("ßẞæÆœŒøØłŁđĐı", ["ss", "ss", "ae", "ae", "oe", "oe", *"oOlLdDi"], strict=True))
# It passes over accented Latin letters and typographic punctuation, which are most of what is not ASCII.
_FOREIGN = lazy_regex(
    f"[{''.join(_SPELLED_OUT)}µ²³¹⁰-₉\xad\u0300-\u1dff\u1f00-\u1fff\u200c\u200d\u2060\u3000-\U0003ffff]+"
)
# Accents, the vowels of Hebrew and Arabic, and marks that only steer how a text is drawn.
_OPTIONAL_MARKS = lazy_regex(
    "[\xad\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\u200c\u200d\u2060\ufe00-\ufe0f]"
)
# These open with their rarest character, which a search finds several times faster than a word's start.
_FROM_HUMP = lazy_regex(r"[A-Z](?:(?<=[a-z].)|(?<=[A-Z]{3})(?=[a-z]{3}))[A-Za-z0-9]*+")
_PLUS_PLUS = lazy_regex(r"\+(?<=\b[A-Za-z]\+)\+")
_SHARP = lazy_regex(r"#(?<=\b[A-Za-z]#)(?![\w#])")
_HUMP = lazy_regex(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{3})")
# Only what looks like an address, as `handlers[name](event)` is code.
_TARGET = lazy_regex(
    r"""\](?: \((?=<?[\w%-]*+[/#.:?])[^()\n]*+(?:\([^()\n]*+\)[^()\n]*+)*+\)
            | :[ ]++(?=<?(?:\w++:)?[./]*/|[\w/-]++\.(?:md|html)\b)\S++ )""",
    re.VERBOSE,
)
_TARGET_IN_HTML = lazy_regex(r'="(?:(?<=href=")|(?<=src="))[^"\n]*+"')
_LONGEST_NAME = 80
_ENDING = lazy_regex(r"(?:/index)?\.[A-Za-z]\w{0,4}(?=#|$)")


def searchable(markdown: str) -> str:
    """Without link targets, and with each camelCase name followed by its words."""
    text = folded(_TARGET_IN_HTML.sub("", _TARGET.sub("]", markdown)))
    return _FROM_HUMP.sub(_with_its_words, text)


def folded(text: str) -> str:
    """With one spelling for each word, a word for each unspaced character, and C++ and C# unlike C."""
    if not text.isascii():
        text = _FOREIGN.sub(lambda run: _plain_letters(run[0]), text)
    return _SHARP.sub("sharp ", _PLUS_PLUS.sub("plusplus ", text))


@functools.lru_cache(4096)
def humps_apart(name: str) -> str:
    return _HUMP.sub(" ", name)


def name_of(key: str, root: str) -> str:
    """An input's path from its source's own name down, or its URL's, without the format's ending."""
    if url := re.match(r"https?://[^/]*+(.*)", key):
        key = unquote(url[1] if url[1].strip("/") and key != root else key.partition("//")[2])
    elif key.startswith(root):
        key = key.removeprefix(os.path.dirname(root.rstrip("/")))
    return _ENDING.sub("", key).strip("/")


def _with_its_words(tail: re.Match[str]) -> str:
    before = tail.string[max(tail.start() - _LONGEST_NAME, 0) : tail.start()]
    head = before[len(before.rstrip(string.ascii_letters + string.digits)) :]
    return f"{tail[0]} {humps_apart(head + tail[0])}"


@functools.lru_cache(4096)
def _plain_letters(run: str) -> str:
    # A row leaves the index by the words that it entered with, so these tables are ones that never change.
    normalize = unicodedata.ucd_3_2_0.normalize
    bare = normalize("NFC", _OPTIONAL_MARKS.sub("", normalize("NFKD", run)))
    return UNSPACED.sub(r" \g<0> ", bare.translate(str.maketrans(_SPELLED_OUT)))
