"""Words that are left out of an input on purpose: the kinds, and how they are counted."""

import re
from collections.abc import Mapping
from typing import NamedTuple

# Each kind, with why it is left out.
KINDS = {
    "page-chrome": "The site's menus, headers, footers, dialogs and controls.",
    "comments": "Readers' comments.",
    "teasers": "Links to other pages, with their excerpts.",
    "adverts": "Adverts, promotions and sharing buttons.",
    "hidden": "Text that is not displayed.",
    "unlikely": "Text around the content that the model did not take for part of it.",
    "repeated": "A second copy of text that is kept.",
    "boilerplate": "Passages on nearly every page of a site. One page keeps each.",
    "not-selected": "All that --select does not match.",
}
# In scripts without spaces each character counts as a word.
WORD = re.compile(r"[^\W\u2e80-\U0002ffff]+|\w")


class Omission(NamedTuple):
    kind: str
    text: str
    # Where it would have stood: a part's number, and an offset in that part's text.
    part: int = 0
    at: int = 0


def count_words(text: str) -> int:
    return WORD.subn("", text)[1]


def most_first(omitted: Mapping[str, int]) -> dict[str, int]:
    return dict(sorted(omitted.items(), key=lambda each: (-each[1], each[0])))
