"""Page headers and footers, of which one copy is kept, since it may hold a policy's number."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from loadstone._parsers.office.model import Gap, Node, Omitted, Paragraph, Remark, Span, Table, plain_text

_PAGE = r"(?:\b(?:page|pg|p|seite|p[aá]g(?:ina)?|sid[ae]|strona|стр(?:аница)?)\b\.?:?|[第页頁]|ページ)"
_OF = r"(?:\b(?:of|von|van|de|di|sur|a[fv]|z|из)\b|/|[页頁]?\W{0,3}共)"
# Such as "Page 2 of 9". The field that gives the page's number stands as a null.
_AROUND_FIELD = re.compile(
    rf"(?:{_PAGE}[\s|]{{0,3}})?\0(?: ?{_OF} {{0,2}}(?:\0|\d{{1,4}}\b))?(?: ?(?:[页頁]|ページ))?",
    re.IGNORECASE,
)
# As in a file made from a PDF, which has a section for each page.
_TYPED = re.compile(
    r"(?:page ?|[-–] |[\[(])?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:of|/) ?\d{1,3})?(?: [-–]|[.\])])?|[-–]\d{1,3}[-–]",
    re.IGNORECASE,
)
_NO_WORDS = re.compile(rf"(?:\W|{_PAGE}|{_OF})*+", re.IGNORECASE)


def margin(place: str, content: Sequence[Node], seen: set[str], *, is_shown: bool = True) -> list[Node]:
    """`place` is "header" or "footer". `seen` gathers the lines that the file's margins have given."""
    if not is_shown:  # it is left over from a setting or a template
        return [Omitted("hidden", margin(place, content, set()))]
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
    if has_field := any(map(_is_page_field, inner)):
        line = Paragraph(inner := list(_without_page_words(inner)))
    text = " ".join(plain_text([node for node in inner if not isinstance(node, Omitted)]).split())
    if (_NO_WORDS if has_field else _TYPED).fullmatch(text):
        return Omitted("page-numbers", [line])
    if text and text in seen:
        return Omitted("repeated", [line])
    seen.add(text)
    return Remark(f"Page {place}", [line])


def _is_page_field(node: Node) -> bool:
    return isinstance(node, Omitted) and node.kind == "page-numbers"


def _without_page_words(nodes: Sequence[Node]) -> Iterator[Node]:
    """Otherwise "Form 12, page 2 of 9" would read as "Form 12, page of 9"."""
    texts = [node.text if isinstance(node, Span) else "\0" * _is_page_field(node) for node in nodes]
    omitted = {at for match in _AROUND_FIELD.finditer("".join(texts)) for at in range(*match.span())}
    start = 0
    for node, text in zip(nodes, texts, strict=True):
        if isinstance(node, Span):
            for is_omitted, run in groupby(enumerate(text, start), lambda each: each[0] in omitted):
                span = Span("".join(character for _, character in run), node.look)
                yield Omitted("page-numbers", [span]) if is_omitted else span
        else:
            yield from [node, Gap()] if text else [node]
        start += len(text)
