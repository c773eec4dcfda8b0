"""A DOCX file as docx2txt lays it out: headers, body and footers, in plain paragraphs."""

from collections.abc import Iterator, Sequence

from loadstone._parsers.file import File
from loadstone._parsers.office.inline import plain_line
from loadstone._parsers.office.model import (
    Formula,
    Gap,
    Markdown,
    Node,
    Omitted,
    Paragraph,
    Span,
    Table,
    plain_text,
)
from loadstone._parsers.office.word.docx.reader import WordDocument


def plain_docx(file: File) -> str:
    document = WordDocument(file, file.read())
    headers, footers = (
        [
            node
            for each in document.margins
            if each.place == place and (each.is_shown or file.options.hidden_text)
            for node in each.content
        ]
        for place in ("header", "footer")
    )
    text = "\n\n".join(_paragraphs(file, [*headers, *document.body, *footers])).strip()
    document.package.report(has_text=bool(text))
    if file.omitted["hidden"]:  # a loader has no ledger to count it in
        file.warn("Left out as hidden: some text. Pass hidden_text=True to load it.")
    return text


def _paragraphs(file: File, nodes: Sequence[Node]) -> Iterator[str]:
    for node in _shown(file, nodes):
        match node:
            case Paragraph(content):
                shown = list(_shown(file, content))
                spans = [Span(each.tex) if isinstance(each, Formula) else each for each in shown]
                yield plain_line([span for span in spans if isinstance(span, Span | Gap)])
                yield from _paragraphs(file, [each for each in spans if not isinstance(each, Span)])
            case Table(rows):
                yield from _paragraphs(file, [each for row in rows for cell in row for each in cell.content])
            case Span(text) | Markdown(text) | Formula(text):
                yield text


def _shown(file: File, nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        if not isinstance(node, Omitted):
            yield node
        elif node.kind == "deleted" or (node.kind == "hidden" and not file.options.hidden_text):
            file.omit(node.kind, plain_text(node.content))
        else:
            yield from _shown(file, node.content)
