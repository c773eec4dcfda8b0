"""A part of Markdown for each page that has text, and a warning for each that could not be read."""

import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain, groupby

from loadstone._errors import Failed, Problem, Skipped
from loadstone._model import Part
from loadstone._parsers import ocr
from loadstone._parsers.file import File
from loadstone._parsers.pdf import headings, layout, running_headers
from loadstone._parsers.pdf.document import Pdf
from loadstone._parsers.pdf.links import Links, Words
from loadstone._parsers.pdf.model import BULLET, Line, Page, Paragraph, PlacedPicture, Table
from loadstone._parsers.pictures import Pictures
from loadstone._text.markdown import escape, escape_inline, fenced, heading, pipe_table
from loadstone._text.wrapping import LineJoiner


def parse(file: File) -> Iterator[Part]:
    with closing(Pdf(file.read(), file.options.password)) as pdf:
        pages = pdf.pages()
        _check_for_damage(pdf, pages)
        texts = _from_text_layer(pdf, pages, file)
        scans = [page for page in pages if page.scanned or page.garbled]
        if file.options.ocr:
            texts |= {page: text for page in scans if (text := _from_picture(pdf, page, file))}
        for name, data in dict.fromkeys(chain(pdf.attachments(), *(page.attachments for page in pages))):
            if not name.endswith(".joboptions"):  # the settings that Distiller leaves behind
                file.attach(name, data)
        if not any(text for page, text in texts.items() if file.options.ocr or not page.scanned):
            raise _why_no_text(file, pages)
        _warn(file, pdf, pages)
        about = pdf.metadata()
    done = 0
    for page in pages:
        for note in page.notes:
            if note.is_hidden:
                file.omit("hidden", note.text, done, len(texts[page]))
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
            page.notes = [note._replace(is_hidden=False) for note in page.notes]
        else:
            page.omitted += (("hidden", line) for line in page.outside)
    lines = [line for page in pages for line in page.lines]
    body = headings.body_style(lines)
    addresses = (link.address for page in pages for link in page.links)
    joiner = LineJoiner("\n".join(line.text for line in lines), addresses)
    _read_pictures(pdf, pages, Pictures(file))
    running_headers.remove(pages, body)
    layout.arrange(pages)
    for page in pages:
        for sideways in page.sideways:
            layout.arrange([sideways])
    headings.mark([each for page in pages for each in (page, *page.sideways)], body)
    return {page: _render(page, joiner, fence_code=not body.monospaced) for page in pages}


def _read_pictures(pdf: Pdf, pages: list[Page], pictures: Pictures) -> None:
    for page in pages:
        page.pictures = [
            picture._replace(text=text)
            for picture in page.pictures
            if (text := pictures.drawn_text(picture.identity, partial(pdf.cut_out, page.number, picture.box)))
        ]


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
    if garbled := [page for page in pages if page.garbled and not (page.scanned or file.options.ocr)]:
        file.warn(f"{file.name} has text on {_name(garbled)} whose font does not say what it is. Use --ocr.")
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
    links = Links(page)
    pieces = [links.in_paragraph(line.text, [line]) for line in page.headers]
    for block in _with_pictures(page) + [block for each in page.sideways for block in each.blocks]:
        if isinstance(block, PlacedPicture):
            pieces.append(block.text)
        elif isinstance(block, Table):
            rows = [list(map(joiner.mend, row)) for row in block.rows]
            pieces.append(pipe_table(links.in_table(rows, block.box)))
        elif fence_code and not block.level and all(line.is_code for line in block.lines):
            pieces.append(_code(block.lines))
        else:
            pieces.append(_paragraph(block, joiner, links))
    pieces += _notes(page)
    pieces += (links.in_paragraph(line.text, [line]) for line in page.footers)
    pieces += (f"- {link}" for link in links.rest())
    return re.sub(r"(?m)^(- .*\n)\n(?=- )", r"\1", "\n\n".join(filter(None, pieces)))


def _with_pictures(page: Page) -> list[Paragraph | Table | PlacedPicture]:
    """Each picture goes next to the nearest block above or below it."""
    places: list[tuple[float, Paragraph | Table | PlacedPicture]] = list(enumerate(page.blocks))
    boxes = [block.box for block in page.blocks] if page.pictures else []
    for picture in sorted(page.pictures, key=lambda picture: picture.box.top):
        left, top, right, bottom = picture.box
        neighbours = (
            (
                box.right < left or right < box.left,
                max(box.top - bottom, top - box.bottom),
                index + (0.5 if box.top < top else -0.5),
            )
            for index, box in enumerate(boxes)
        )
        places.append((min(neighbours, default=(0,))[-1], picture))
    return [block for _, block in sorted(places, key=lambda place: place[0])]


def _notes(page: Page) -> Iterator[str]:
    """Fields and typed-on text as a list, and then comments as quotations."""
    notes = [note for note in dict.fromkeys(page.notes) if not note.is_hidden]
    words = Words(page.lines if notes else ())
    yield from (f"- {escape(note.text)}" for note in notes if not note.label)
    for note in filter(lambda note: note.label, notes):
        about = words.text(note.about)
        yield "> " + escape_inline(f"{note.label}{about and f' on “{about}”'}: {note.text}")


def _paragraph(block: Paragraph, joiner: LineJoiner, links: Links) -> str:
    text = joiner.unwrap([line.text for line in block.lines])
    text = re.sub(r"(?:\. ?){5,}", "... ", text).rstrip()
    if block.level:
        return heading(block.level, text)
    if bullet := BULLET.match(text):
        return text[bullet.end() :] and f"- {links.in_paragraph(text[bullet.end() :], block.lines)}"
    return links.in_paragraph(text, block.lines)


def _code(lines: list[Line]) -> str:
    margin = min(line.left for line in lines)
    # A monospaced letter is about 0.6 of its size wide.
    rows = (
        " " * min(round((line.left - margin) / (0.6 * line.style.size)), 80) + line.text for line in lines
    )
    return fenced("\n".join(rows))
