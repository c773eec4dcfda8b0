"""Words that are left out of an input on purpose: the kinds, and how they are counted."""

from collections.abc import Mapping
from itertools import filterfalse
from typing import NamedTuple

from loadstone._regex import lazy_regex
from loadstone._wording import count_of

# Each kind, with why it is left out.
KINDS = {
    "page-chrome": "The site's menus, headers, footers, dialogs and controls.",
    "comments": "Readers' comments, and the comments in a JSON or XML file.",
    "teasers": "Links to other pages, with their excerpts.",
    "adverts": "Adverts, promotions and sharing buttons.",
    "hidden": "Text that is not displayed.",
    "deleted": "Text that a tracked change deletes.",
    "placeholders": "A template's prompts, such as those of a form's empty fields.",
    "empty-fields": "The names of keys, elements and columns that have no value.",
    "reading-guides": "Small letters above a word that say how to read it, such as furigana.",
    "drawings": "The labels within SVG drawings.",
    "peripheral": "Text that, by its place and its look, is no part of the content.",
    "repeated": "A second copy of text that is kept.",
    "page-numbers": "The numbers in the margins of pages.",
    "boilerplate": "Passages on nearly every page of a site. One page keeps each.",
    "not-selected": "All that --select, --jq or --content-column does not choose.",
    "front-matter": "The fields of a Markdown file's front matter that fill no metadata.",
    "paging": "The cursors, counts and links around the records of an API's page.",
    "cue-marks": "A subtitle file's banner, styles and regions, and the names of its cues.",
}
# Under this kind stands a count of pictures, not of words.
PICTURES = "pictures"
# In scripts without spaces each character counts as a word.
WORD = lazy_regex(r"[^\W\u2e80-\U0002ffff]+|\w")
_PUNCTUATION_AS_SPACE = bytes(byte if byte > 127 or WORD.match(chr(byte)) else 32 for byte in range(256))


class Omission(NamedTuple):
    kind: str
    text: str
    # Where it would have stood: a part's number, and an offset in that part's text.
    part: int = 0
    at: int = 0


def words_of(text: str) -> list[str]:
    """The matches of `WORD`. Splitting is quicker, so the pattern sees only the runs that are not ASCII."""
    spaced = _spaced(text)
    if spaced.isascii():
        return spaced.split()
    return [word for run in spaced.split() for word in ((run,) if run.isascii() else WORD.findall(run))]


def count_words(text: str) -> int:
    spaced = _spaced(text)
    runs = spaced.split()
    odd = [] if spaced.isascii() else list(filterfalse(str.isascii, runs))
    return len(runs) - len(odd) + len(WORD.findall(" ".join(odd)))


def _spaced(text: str) -> str:
    return text.encode(errors="replace").translate(_PUNCTUATION_AS_SPACE).decode()


def most_first(omitted: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(omitted.items(), key=lambda each: (-each[1], each[0])))


def words_in(omitted: Mapping[str, int]) -> int:
    return sum(count for kind, count in omitted.items() if kind != PICTURES)


def describe(omitted: Mapping[str, int]) -> str:
    """As in "30 words (page-chrome 26, hidden 4) and 2 pictures"."""
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in omitted.items() if kind != PICTURES)
    words = f"{count_of(words_in(omitted), 'word')} ({kinds})" if kinds else ""
    pictures = count_of(omitted[PICTURES], "picture") if PICTURES in omitted else ""
    return " and ".join(filter(None, (words, pictures)))


def meaning_of(kind: str) -> str:
    """A caller's parser may have kinds of its own."""
    if kind == PICTURES:
        return "Pictures that may hold text, and were not read. --ocr reads most."
    return KINDS.get(kind, "Its parser left it out.")
