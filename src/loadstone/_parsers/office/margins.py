"""Page headers and footers, of which one copy is kept, since it may hold a policy's number."""

import re
from collections.abc import Iterator, Sequence

from loadstone._parsers.office.model import Node, Omitted, Paragraph, Remark, Table, plain_text

_PAGE_NUMBER = re.compile(r"\W*+(?:page ?)?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,3})?\W*+", re.IGNORECASE)
_PAGE_WORDS = re.compile(
    r"\b(?:page|pg|p|seite|p[aá]g(?:ina)?|sid[ae]|strona|стр(?:аница)?|of|von|van|de|di|sur|a[fv]|z|из)\b"
    r"|[第页頁共]|ページ",
    re.IGNORECASE,
)


def margin(place: str, content: Sequence[Node], seen: set[str]) -> list[Node]:
    """`place` is "header" or "footer". `seen` gathers the lines that the file's margins have given."""
    return [_once(place, line, seen) for line in _lines(content)]


def _lines(content: Sequence[Node]) -> Iterator[Node]:
    """In a margin, a table only lays things out, and a box holds a line like any other."""
    for node in content:
        if isinstance(node, Table) and len(node.rows) == 1:
            yield from _lines([each for cell in node.rows[0] for each in cell.content])
        elif isinstance(node, Paragraph):
            boxes = [each for each in node.content if isinstance(each, Paragraph | Table)]
            yield Paragraph([each for each in node.content if not isinstance(each, Paragraph | Table)])
            yield from _lines(boxes)
        else:
            yield node


def _once(place: str, line: Node, seen: set[str]) -> Node:
    inner = line.content if isinstance(line, Paragraph) else [line]
    text = " ".join(plain_text([node for node in inner if not isinstance(node, Omitted)]).split())
    has_number = any(isinstance(node, Omitted) and node.kind == "page-numbers" for node in inner)
    if _is_page_number(text, has_field=has_number):
        return Omitted("page-numbers", [line])
    if text and text in seen:
        return Omitted("repeated", [line])
    seen.add(text)
    return Remark(f"Page {place}", [line])


def _is_page_number(text: str, *, has_field: bool) -> bool:
    """With its field left out, "Page 2 of 9" is "Page of 9"."""
    if has_field:
        return re.fullmatch(r"\W*+\d{0,3}\W*+", _PAGE_WORDS.sub("", text)) is not None
    return _PAGE_NUMBER.fullmatch(text) is not None
