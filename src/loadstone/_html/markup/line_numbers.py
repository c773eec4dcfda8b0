"""Know a listing's line numbers, by their names or by how they count, and take them out."""

import re
from collections.abc import Iterable
from itertools import pairwise

from turbohtml import Element, Node

from loadstone._html.nodes import first_written, parents
from loadstone._html.visible import has_text

GUTTER = (
    "[class*=lineno i], [class*=linenum i], [class*=line-n], [class*=line_n], [class*=gutter i], "
    "td:is([class*=-num], [class*=diff_], .gl), .ln, .lnt, .lnr, [data-line-number], .select-none, "
    "[style*='user-select:none'], [style*='user-select: none'], [aria-hidden=true]"
)
_NUMBERING = re.compile(r"\d[\d.:|\s]*+")
_LINE_NAME = re.compile(
    r"(?:^|[-_]|(?<=[a-z])(?=L)|code)[Ll]ine(?:[-_]?(?:content|holder)s?|_\w{4,5})?$|^code[-_]?[Rr]ow$"
)


def is_line(element: Element) -> bool:
    names = (element.attr("class") or "")[:500].split()
    return any(map(_LINE_NAME.search, names)) or element.attr("data-line") is not None


def is_gutter(element: Element) -> bool:
    """Whether an element is named as the numbers of lines, and holds nothing else."""
    return element.matches(GUTTER) and all(map(_NUMBERING.fullmatch, element.stripped_strings))


def count_up(nodes: Iterable[Node]) -> int:
    """How many numbers the nodes hold, if they hold nothing but numbers that follow each other. Or else 0."""
    numbers = []
    for word in (word for node in nodes for text in node.stripped_strings for word in text.split()):
        if not word.rstrip(".:").isdecimal() or len(word) > 9:
            return 0
        numbers.append(int(word.rstrip(".:")))
    return len(numbers) if all(after == before + 1 for before, after in pairwise(numbers)) else 0


def count_lines(listing: Element) -> int:
    return listing.text.strip("\n").count("\n") + 1


def drop_numbers_within(listing: Element) -> None:
    for number in [*filter(_is_number, listing.select(GUTTER))] or _unnamed_numbers(listing):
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
    if not next(listing.stripped_strings, "").isdecimal():
        return []
    firsts = [next(filter(has_text, line), None) for line in listing.select("*") if is_line(line)]
    numbers = [first for first in firsts if isinstance(first, Element)]
    rests = (number.next_sibling for number in numbers if number.text[-1:].isdecimal())
    is_joined = any(rest is not None and rest.text[:1].isalpha() for rest in rests)
    return numbers if is_joined and count_up(numbers) == len(firsts) > 1 else []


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
    """A program's output may count too, so unnamed numbers must come first, and be no code themselves."""
    if box.tag == "p" or not (count := count_up([box])):
        return False
    if box.matches(GUTTER) or box.select_one(GUTTER):
        # One number before many lines is that of a step. Prism gives a gutter's name to the code itself.
        is_code = box.matches(".line-numbers:has(code), :has(.line-numbers code)")
        return not is_code and (count > 1 or count_lines(listing) == 1)
    is_plain = is_before and box.tag == "div" and not box.select_one("pre")
    return is_plain and count == count_lines(listing) > 1
