"""A part of Markdown for each page that has text, and a warning for each that could not be read."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain, groupby

from loadstone._errors import Failed, Problem, Skipped
from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.pdf import scans, writer
from loadstone._parsers.pdf.document import Pdf
from loadstone._parsers.pdf.model import STRUCK, Page, Rect
from loadstone._parsers.pictures import Pictures

_NOWHERE = Rect(0, 0, 0, 0)


def parse(file: File) -> Iterator[Part]:
    with closing(Pdf(file.read(), file.options.password)) as pdf:
        if not file.options.hidden_text:
            pdf.leave_out_hidden_layers()
        pages = pdf.pages()
        _check_for_damage(pdf, pages)
        _set_hidden_text_aside(pages, file)
        _read_pictures(pdf, pages, Pictures(file))
        if file.options.ocr:
            for page in pages:
                if page.scanned or page.garbled:
                    _read_scan(pdf, page, file)
        texts = dict(zip(pages, writer.markdown(pages), strict=True))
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
            file.omit(
                kind,
                line.text.replace(STRUCK, ""),
                done,
                len(texts[page]) if line.baseline > page.height / 2 else 0,
            )
        if texts[page]:
            yield Part(texts[page], about | {"page": page.number, "page_label": page.label})
            done += 1


def _check_for_damage(pdf: Pdf, pages: list[Page]) -> None:
    blank = [page.number for page in pages if not (page.lines or page.scanned or page.damaged)]
    others = [page.number for page in pages if page.lines or page.scanned]
    for number in (pdf.destroyed(blank) if blank else []) + pdf.broken_off(others):
        pages[number - 1].damaged = True


def _set_hidden_text_aside(pages: list[Page], file: File) -> None:
    for page in pages:
        if file.options.hidden_text:
            page.lines += page.outside
            page.notes = [note._replace(is_hidden=False) for note in page.notes]
        else:
            page.omitted += (("hidden", line) for line in page.outside)


def _read_pictures(pdf: Pdf, pages: list[Page], pictures: Pictures) -> None:
    for page in pages:
        page.pictures = [
            picture._replace(text=text)
            for picture in page.pictures
            if (text := pictures.drawn_text(picture.identity, partial(pdf.cut_out, page.number, picture.box)))
        ]


def _read_scan(pdf: Pdf, page: Page, file: File) -> None:
    """Put what OCR reads in the place of the page's own text."""
    scan = scans.read(pdf.picture(page.number), file.options.ocr_language, is_page=True)
    if warning := scan.warning(f"page {page.number}"):
        file.warn(f"{file.name}: {warning}")
    if (found := scan.page).lines:
        page.lines, page.across, page.down, page.height = found.lines, found.across, found.down, found.height
        # These were placed on the page as it was before.
        page.sideways, page.drawings, page.pictures = [], [], []
        page.links = [link._replace(box=_NOWHERE) for link in page.links]
        page.notes = [note._replace(about=()) for note in page.notes]


def _why_no_text(file: File, pages: list[Page]) -> Problem:
    if any(page.damaged for page in pages):
        return Failed("corrupt", "The PDF's pages are damaged. Get a new copy.")
    if any(page.scanned for page in pages):
        if file.options.ocr:
            return Failed("no-text-layer", "OCR found no text in the PDF. Check the scan and --ocr-language.")
        return Failed("no-text-layer", "The PDF is scanned or has no readable text layer. Use --ocr.")
    if any(page.outside for page in pages):
        return Failed(
            "no-text-layer",
            "All of the PDF's text is hidden or lies outside its pages. --hidden-text loads it.",
        )
    return Skipped("empty", "Every page of the PDF is blank.")


def _warn(file: File, pdf: Pdf, pages: list[Page]) -> None:
    if unread := [page for page in pages if page.scanned and not file.options.ocr]:
        file.warn(
            f"{file.name} has no text layer on {_name(unread)} (scanned, or only a picture). Use --ocr."
        )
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
