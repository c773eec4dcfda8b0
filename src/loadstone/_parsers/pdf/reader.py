"""A part of Markdown for each page that has text, and a warning for each that could not be read."""

import re
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby

from loadstone._errors import Failed, Problem, Skipped
from loadstone._model import Part
from loadstone._parsers import ocr
from loadstone._parsers.file import File
from loadstone._parsers.pdf import headings, layout, running_headers
from loadstone._parsers.pdf.document import Pdf
from loadstone._parsers.pdf.model import BULLET, Line, Page, Paragraph, Table
from loadstone._text.markdown import escape, escape_inline, fenced, heading, pipe_table
from loadstone._text.wrapping import LineJoiner


def parse(file: File) -> Iterator[Part]:
    with closing(Pdf(file.read(), file.options.password)) as pdf:
        pages = pdf.pages()
        _check_for_damage(pdf, pages)
        texts = _from_text_layer(pdf, pages, file)
        scans = [page for page in pages if page.scanned]
        if file.options.ocr:
            texts |= {page: text for page in scans if (text := _from_picture(pdf, page, file))}
        for name, data in pdf.attachments():
            if not name.endswith(".joboptions"):  # the settings that Distiller leaves behind
                file.attach(name, data)
        if not any(text for page, text in texts.items() if file.options.ocr or not page.scanned):
            raise _why_no_text(file, pages)
        _warn(file, pdf, pages)
        about = pdf.metadata()
    done = 0
    for page in pages:
        for kind, line in page.omitted:
            file.omit(kind, line.text, done, len(texts[page]) if line.baseline > page.height / 2 else 0)
        if texts[page]:
            yield Part(texts[page], about | {"page": page.number, "page_label": page.label})
            done += 1


def _check_for_damage(pdf: Pdf, pages: list[Page]) -> None:
    blank = [page.number for page in pages if not (page.lines or page.scanned or page.damaged)]
    others = [page.number for page in pages if page.lines or page.scanned]
    for number in (pdf.destroyed(blank) if blank else []) + pdf.broken_off(others):
        pages[number - 1].damaged = True


def _from_text_layer(pdf: Pdf, pages: list[Page], file: File) -> dict[Page, str]:
    for page in pages:
        if file.options.hidden_text:
            page.lines += page.outside
        else:
            page.omitted += (("hidden", line) for line in page.outside)
    lines = [line for page in pages for line in page.lines]
    body = headings.body_style(lines)
    joiner = LineJoiner("\n".join(line.text for line in lines))
    running_headers.remove(pages, body)
    layout.arrange(pages)
    headings.mark(pages, body)
    return {page: _render(page, joiner, fence_code=not body.monospaced) for page in pages}


def _from_picture(pdf: Pdf, page: Page, file: File) -> str:
    result = ocr.read_any_way_up(lambda degrees: pdf.picture(page.number, degrees), file.options.ocr_language)
    if warning := result.warning(f"page {page.number}"):
        file.warn(f"{file.name}: {warning}")
    return result.text


def _why_no_text(file: File, pages: list[Page]) -> Problem:
    if any(page.damaged for page in pages):
        return Failed("corrupt", "The PDF's pages are damaged. Get a new copy.")
    if any(page.scanned for page in pages):
        if file.options.ocr:
            return Failed("no-text-layer", "OCR found no text in the PDF. Check the scan and --ocr-language.")
        return Failed("no-text-layer", "The PDF is scanned or has no readable text layer. Use --ocr.")
    if any(page.outside for page in pages):
        return Failed(
            "no-text-layer", "All of the PDF's text lies outside its pages. --hidden-text loads it."
        )
    return Skipped("empty", "Every page of the PDF is blank.")


def _warn(file: File, pdf: Pdf, pages: list[Page]) -> None:
    if scans := [page for page in pages if page.scanned and not file.options.ocr]:
        file.warn(f"{file.name} has no text layer on {_name(scans)} (scanned, or only a picture). Use --ocr.")
    if lost := [page for page in pages if page.damaged and not page.lines]:
        file.warn(f"{file.name} is damaged, and {_name(lost)} could not be read. Get a new copy.")
    if broken := [page for page in pages if page.damaged and page.lines]:
        file.warn(f"{file.name} is damaged, and {_name(broken)} could be read only in part. Get a new copy.")
    if pdf.is_dynamic_form:
        file.warn(f"{file.name} is an XFA form, whose fields are not read. Print it to a plain PDF.")


def _name(pages: list[Page]) -> str:
    """As in "page 2" or "pages 2, 3, 7-12"."""
    names = []
    for _, run in groupby(enumerate(page.number for page in pages), lambda pair: pair[1] - pair[0]):
        numbers = [str(number) for _, number in run]
        names += [f"{numbers[0]}-{numbers[-1]}"] if len(numbers) > 3 else numbers
    return f"page{'s' * (len(pages) > 1)} {', '.join(names)}"


def _render(page: Page, joiner: LineJoiner, *, fence_code: bool) -> str:
    pieces = [escape(line.text) for line in page.headers]
    for block in page.blocks:
        if isinstance(block, Table):
            pieces.append(
                pipe_table([escape_inline(joiner.mend(cell)) for cell in row] for row in block.rows)
            )
        elif fence_code and not block.level and all(line.is_code for line in block.lines):
            pieces.append(_code(block.lines))
        else:
            pieces.append(_paragraph(block, joiner))
    pieces += (f"- {escape(entry)}" for entry in page.entries)
    pieces += (escape(line.text) for line in page.footers)
    return re.sub(r"(?m)^(- .*\n)\n(?=- )", r"\1", "\n\n".join(filter(None, pieces)))


def _paragraph(block: Paragraph, joiner: LineJoiner) -> str:
    text = joiner.unwrap([line.text for line in block.lines])
    text = re.sub(r"(?:\. ?){5,}", "... ", text).rstrip()
    if block.level:
        return heading(block.level, text)
    if bullet := BULLET.match(text):
        return text[bullet.end() :] and f"- {escape(text[bullet.end() :])}"
    return escape(text)


def _code(lines: list[Line]) -> str:
    margin = min(line.left for line in lines)
    # A monospaced letter is about 0.6 of its size wide.
    rows = (
        " " * min(round((line.left - margin) / (0.6 * line.style.size)), 80) + line.text for line in lines
    )
    return fenced("\n".join(rows))
