"""Know a listing's line numbers, by their names or by how they count, and take them out."""

from collections.abc import Iterable
from itertools import pairwise

from turbohtml import Element, Node

from loadstone._html.nodes import class_of, find, first_written, parents
from loadstone._html.visible import has_text
from loadstone._regex import lazy_regex

GUTTER = (
    "[class*=line i]:is([class*=lineno i], [class*=linenum i], [class*=line-n], [class*=line_n]), "
    "[class*=gutter i], [data-line-number]"
)
# Other numbers than those of lines are marked in these ways too.
_MAYBE_GUTTER = (
    f"{GUTTER}, td:is([class*=-num], [class*=diff_], .gl), .ln, .lnt, .lnr, .select-none, "
    "[style*='user-select:none'], [style*='user-select: none'], [aria-hidden=true]"
)
_NUMBERING = lazy_regex(r"\d[\d.:|\s]*+")
_LINE_NAME = lazy_regex(
    r"(?:^|[-_\s]|(?<=[a-z])(?=L)|code)[Ll]ine(?:[-_]?(?:content|holder)s?|_\w{4,5})?(?!\S)"
    r"|(?<!\S)code[-_]?[Rr]ow(?!\S)"
)


def is_line(element: Element) -> bool:
    return bool(_LINE_NAME.search(class_of(element))) or element.attr("data-line") is not None


def is_gutter(element: Element) -> bool:
    """Whether an element is marked as the numbers of lines may be, and holds nothing else."""
    return element.matches(_MAYBE_GUTTER) and all(map(_NUMBERING.fullmatch, element.stripped_strings))


def starts_with_number(element: Element) -> bool:
    return _NUMBERING.fullmatch(next(element.stripped_strings, "")) is not None


def counted(nodes: Iterable[Node]) -> list[int]:
    """The nodes' numbers, if they hold nothing but numbers that follow each other."""
    numbers = []
    for word in (word for node in nodes for text in node.stripped_strings for word in text.split()):
        if not word.rstrip(".:").isdecimal() or len(word) > 9:
            return []
        numbers.append(int(word.rstrip(".:")))
    return numbers if all(after == before + 1 for before, after in pairwise(numbers)) else []


def count_lines(listing: Element) -> int:
    return listing.text.strip("\n").count("\n") + 1


def drop_numbers_within(listing: Element) -> None:
    is_numbered = starts_with_number(listing)
    gutters = listing.select(_MAYBE_GUTTER if is_numbered or listing.select_one("td") else GUTTER)
    for number in [*filter(_is_number, gutters)] or (_unnamed_numbers(listing) if is_numbered else []):
        number.extract()


def _is_number(gutter: Element) -> bool:
    """A line may carry its number as data, or be named for having one."""
    if gutter.tag == "td":
        return is_gutter(gutter)
    if gutter.tag in ("code", "tr", "ol", "li") or not has_text(gutter) or not is_gutter(gutter):
        return False
    return not is_line(gutter) and gutter.attr("data-line-number") in (None, gutter.text.strip())


def _unnamed_numbers(listing: Element) -> list[Element]:
    """Elements that count at the start of each line, and that only a style sheet parts from its words."""
    firsts = [next(filter(has_text, line), None) for line in listing.select("*") if is_line(line)]
    numbers = [first for first in firsts if isinstance(first, Element)]
    rests = (number.next_sibling for number in numbers if number.text[-1:].isdecimal())
    is_joined = any(rest is not None and rest.text[:1].isalpha() for rest in rests)
    return numbers if is_joined and len(counted(numbers)) == len(firsts) > 1 else []


def drop_numbers_beside(listing: Element) -> None:
    for holder in (listing, *parents(listing, 2)):
        before, after = first_written(holder.previous_siblings), first_written(holder.next_siblings)
        for box in (before, after):
            if isinstance(box, Element) and _counts_lines(box, listing, is_before=box is before):
                box.extract()
                return
        if before and after:
            return


def _counts_lines(box: Element, listing: Element, *, is_before: bool) -> bool:
    """A lone number may be that of a step or of votes, and a program's output may count too."""
    if box.tag == "p" or not starts_with_number(box) or not (count := len(counted([box]))):
        return False
    if find(box, GUTTER):
        # Prism gives a gutter's name to the code itself.
        return not find(box, ".line-numbers:has(code)") and (count > 1 or count_lines(listing) == 1)
    is_plain = is_before and box.tag == "div" and not box.select_one("pre")
    return count > 1 and (is_gutter(box) or (is_plain and count == count_lines(listing)))
