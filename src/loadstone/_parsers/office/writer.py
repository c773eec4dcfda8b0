"""Writes what a reader made of a document or a slide as Markdown, and accounts for the rest."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from loadstone._errors import Failed
from loadstone._omissions import PICTURES
from loadstone._parsers.file import File
from loadstone._parsers.lost_text import Passage, with_lost_text
from loadstone._parsers.office.embedded import shown_by
from loadstone._parsers.office.grid import table_of
from loadstone._parsers.office.inline import Piece, markdown_line, plain_line
from loadstone._parsers.office.model import (
    BULLET,
    Embedded,
    Footnote,
    Formula,
    Gap,
    Markdown,
    Node,
    Omitted,
    Paragraph,
    Picture,
    Remark,
    Span,
    Table,
    plain_text,
)
from loadstone._parsers.pictures import Pictures
from loadstone._text.markdown import as_heading, as_lines, escape, escape_inline, fenced, inert_tex, quoted

_ORDERED = re.compile(r"\d{1,9}[.)]")
_SPACE = re.compile(r"(?<!\s)[^\S\n]*+\n\s*+")
_TABS = re.compile(r"(?<! ) *+\t[ \t]*+")
# What programs fill a picture's description with: its file's name or path, or its number.
_MERE_NAME = re.compile(
    r"(?:(?:[a-z]:|\\|/|\w++://).*|\S+(?: \S+){0,2})\.(?:png|jpe?g|gif|bmp|tiff?|[we]mf|svg|webp)"
    r"|(?:picture|image|img|graphics?|grafik|bild|imagen|immagine|afbeelding|рисунок|图片|図) ?\d++",
    re.IGNORECASE,
)


class _Block(NamedTuple):
    text: str
    # Lists' items and lines of code follow their own kind with no empty line between.
    kind: str = ""


class Writer:
    """Writes the parts of one file, in order."""

    def __init__(self, file: File) -> None:
        self._file, self._pictures = file, Pictures(file)
        self._part = self._notes_written = 0
        self._has_text = self._has_pictures = False
        self._reset()

    def _reset(self) -> None:
        self._blocks: list[_Block] = []
        self._notes: list[Footnote] = []
        # Each one's kind and text, and the number of the block that it precedes.
        self._omissions: list[tuple[str, str, int]] = []
        self._respelled: list[str] = []
        # The open lists' levels, and how far each one's items are indented.
        self._lists: list[tuple[int, int]] = []
        # Within a cell, a note or a remark: the number that its block will have.
        self._outer: int | None = None

    def write(
        self, nodes: Sequence[Node], passages: Sequence[Passage] = (), asides: Sequence[Node] = ()
    ) -> str:
        """The next part: its text, its notes, and `asides`, such as comments and page headers.

        `passages` is a second reading of it all; what only that has is put back.
        """
        for content in (nodes, asides):
            self._add(content)
            self._add_notes()
        texts = list(_joined(self._blocks))
        starts = [0, *accumulate(map(len, texts))]
        accounted = "\n".join([*(text for _, text, _ in self._omissions), *self._respelled])
        markdown = with_lost_text("".join(texts), passages, accounted.replace("\xad", ""))
        for kind, text, block in self._omissions:
            self._file.omit(kind, text.strip(), self._part, min(starts[block], len(markdown)))
        self._part += 1
        self._has_text |= bool(markdown)
        self._reset()
        return markdown

    def skip_to(self, part: int) -> None:
        """For a file of which others write parts too, as a workbook's rows are written."""
        self._part = part

    def refuse_mere_pictures(self) -> None:
        """After the last part: a file with pictures and no text is not empty."""
        if not self._has_text:
            explain_blank(self._file, has_pictures=self._has_pictures)

    def _add(self, nodes: Sequence[Node], in_cell: bool = False) -> None:
        """In a cell, each block must fit in a line."""
        for node in self._shown(nodes):
            match node:
                case Paragraph():
                    self._add_paragraph(node, in_cell)
                case Table():
                    self._add_table(node, in_cell)
                case Remark(label, content):
                    self._add_remark(label, content, in_cell)
                case Picture(read, size, description):
                    self._has_pictures = True
                    self._add_description(" ".join(description.split()))
                    self._append(self._pictures.text(read(), size))
                case Markdown(text):
                    self._append(text)
                case Span() | Formula() | Footnote():
                    self._add_paragraph(Paragraph([node]), in_cell)

    def _add_description(self, text: str) -> None:
        if _MERE_NAME.fullmatch(text):
            self._omissions.append(("placeholders", text, self._place()))
        else:
            self._append(escape(text))

    def _shown(self, nodes: Sequence[Node]) -> Iterator[Node]:
        is_adjacent = False
        for node in nodes:
            if not isinstance(node, Omitted):
                is_adjacent = False
                yield from self._shown(shown_by(self._file, node)) if isinstance(node, Embedded) else [node]
            elif node.kind == "hidden" and self._file.options.hidden_text:
                yield from self._shown(node.content)
            else:
                self._omit(node, is_adjacent)
                is_adjacent = True

    def _omit(self, node: Omitted, is_adjacent: bool) -> None:
        text = plain_text(node.content)
        # A word may be stored in several runs. The bound keeps the joining linear.
        if is_adjacent and self._omissions[-1][0] == node.kind and len(self._omissions[-1][1]) < 5000:
            text = self._omissions.pop()[1] + text
        self._omissions.append((node.kind, text, self._place()))

    def _place(self) -> int:
        return len(self._blocks) if self._outer is None else self._outer

    def _append(self, text: str, kind: str = "") -> None:
        if text or (kind == "code" and self._blocks and self._blocks[-1].kind == kind):
            self._blocks.append(_Block(text, kind))
            if kind != "item":
                self._lists = []

    def _within(self, nodes: Sequence[Node], in_cell: bool = False) -> list[_Block]:
        """The blocks of a cell, a note or a remark."""
        saved = self._blocks, self._lists, self._outer
        self._outer, self._blocks, self._lists = self._place(), [], []
        self._add(nodes, in_cell)
        blocks = self._blocks
        self._blocks, self._lists, self._outer = saved
        return blocks

    def _add_paragraph(self, paragraph: Paragraph, in_cell: bool) -> None:
        pieces: list[Piece] = []
        anchored: list[Node] = []
        for node in self._shown(paragraph.content):
            if isinstance(node, Span):
                pieces.append(node)
                if node.look.font:
                    self._respelled.append(node.text)
            elif isinstance(node, Gap):
                pieces.append(node)
            elif isinstance(node, Formula):
                pieces.append(Markdown(f"${inert_tex(tex)}$" if (tex := " ".join(node.tex.split())) else ""))
                self._respelled.append(node.source)
            elif isinstance(node, Footnote):
                self._notes.append(node)
                pieces.append(Markdown(f"[^{self._notes_written + len(self._notes)}]"))
            else:
                anchored.append(node)
        if paragraph.is_code and not (in_cell or paragraph.label):
            self._append(plain_line(pieces).rstrip(), "code")
        elif line := markdown_line(pieces, has_emphasis=not paragraph.heading).strip():
            self._add_line(_tidy(line), paragraph, in_cell)
        elif in_cell and paragraph.label not in ("", BULLET):  # a number may be all that a table's cell shows
            self._add_line("", paragraph, in_cell)
        self._add(anchored, in_cell)

    def _add_line(self, line: str, paragraph: Paragraph, in_cell: bool) -> None:
        label = " ".join(paragraph.label.split())
        numbered = f"{escape_inline(label, '*~`[]')} {line}".strip() if label else line
        if in_cell:
            self._append(numbered)
        elif paragraph.heading:
            self._append(as_heading(paragraph.heading, line if label == BULLET else numbered))
        elif label == BULLET:
            self._add_item("- ", line, paragraph.level)
        elif _ORDERED.fullmatch(label) and line:
            self._add_item(f"{label} ", line, paragraph.level)
        elif label:
            self._add_item("- ", numbered, paragraph.level)
        else:
            self._append(quoted(as_lines(line)) if paragraph.is_quote else as_lines(line))

    def _add_item(self, marker: str, line: str, level: int) -> None:
        """An item is indented by the markers of the lists that are open, for any more would make it code."""
        self._lists = lists = [each for each in self._lists if each[0] < min(level, 20)]
        outer = lists[-1][1] if lists else 0
        lists.append((level, outer + len(marker)))
        text = as_lines(line).replace("\n", "\n" + " " * lists[-1][1])
        self._append(f"{' ' * outer}{marker}{text}", "item")

    def _add_table(self, table: Table, in_cell: bool) -> None:
        cells = [cell for row in table.rows for cell in row]
        is_frame = len(cells) <= len(table.rows) and any(len(cell.content) > 1 for cell in cells)
        if len(cells) == 1 or is_frame:
            self._add([node for cell in cells for node in cell.content], in_cell)
            return
        rows = [[(self._cell(cell.content), cell.columns, cell.rows) for cell in row] for row in table.rows]
        if in_cell:
            self._append(
                "\n".join(" / ".join(texts) for row in rows if any(texts := [text for text, *_ in row]))
            )
        else:
            self._append(table_of(rows, has_header=table.has_header))

    def _cell(self, nodes: Sequence[Node]) -> str:
        return (
            "<br>".join(block.text for block in self._within(nodes, in_cell=True))
            .replace("\n", "<br>")
            .replace("\t", " ")
        )

    def _add_remark(self, label: str, content: Sequence[Node], in_cell: bool) -> None:
        blocks = self._within(content, in_cell)
        if text := "".join(_joined(blocks)):
            starts_line = blocks[0].kind or text.startswith(("|", "#", ">"))
            remark = escape_inline(label, "*~`[]") + (":\n\n" if starts_line else ": ") + text
            self._append(remark if in_cell else quoted(remark))

    def _add_notes(self) -> None:
        for number, note in enumerate(self._notes, self._notes_written + 1):  # a note's notes join the list
            text = "".join(_joined(self._within(note.content))).replace("\n", "\n    ")
            self._append(f"[^{number}]: {text}" if text else "")
        self._notes_written += len(self._notes)
        self._notes = []


def explain_blank(file: File, *, has_pictures: bool) -> None:
    """Say why a file gave no text, if it is not simply empty."""
    if has_pictures and not file.attachments:
        step = "OCR found no text in them." if file.options.ocr else "--ocr would read the text in them."
        if file.options.ocr and file.omitted[PICTURES]:
            step = "OCR cannot read their format. Save the file as PDF, and load that."
        raise Failed("no-text-layer", f"The file holds only pictures. {step}")


def _tidy(line: str) -> str:
    if "\t" in line:
        line = _TABS.sub("\t", line)
    return _SPACE.sub("\n", line) if "\n" in line else line


def _joined(blocks: Sequence[_Block]) -> Iterator[str]:
    """Each block's share of the text."""
    code: list[str] = []
    for index, (text, kind) in enumerate(blocks, 1):
        following = blocks[index].kind if index < len(blocks) else None
        if kind == "code":
            code.append(text)
            text = "" if following == kind else fenced("\n".join(code).rstrip())
            code = code if following == kind else []
        yield text and text + ("" if following is None else "\n" if kind and following == kind else "\n\n")
