"""Lays pages out, and writes each as Markdown."""

import re
from collections.abc import Iterator

from loadstone._parsers.pdf import headings, layout, running_headers, typography
from loadstone._parsers.pdf.links import Links, Words
from loadstone._parsers.pdf.model import BULLET, STRUCK, Line, Page, Paragraph, PlacedPicture, Table
from loadstone._text.markdown import escape, escape_inline, fenced, heading, pipe_table
from loadstone._text.wrapping import LineJoiner


def markdown(pages: list[Page], top_level: int = 1) -> list[str]:
    """`top_level` is the level of the highest headings."""
    lines = [line for page in pages for line in page.lines]
    body = typography.body_style(lines)
    addresses = (link.address for page in pages for link in page.links)
    joiner = LineJoiner("\n".join(line.text for line in lines), addresses)
    running_headers.remove(pages, body)
    layout.arrange(pages)
    for page in pages:
        for sideways in page.sideways:
            layout.arrange([sideways])
    headings.mark([each for page in pages for each in (page, *page.sideways)], body)
    for block in (block for page in pages for block in page.paragraphs if block.level):
        block.level += top_level - 1
    return [_render(page, joiner, fence_code=not body.monospaced) for page in pages]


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
            pieces.append(_code(block.lines, page))
        else:
            pieces.append(_paragraph(block, joiner, links))
    pieces += _notes(page)
    pieces += (links.in_paragraph(line.text, [line]) for line in page.footers)
    pieces += (f"- {link}" for link in links.rest())
    text = "\n\n".join(filter(None, pieces)).replace(f"{STRUCK} {STRUCK}", " ").replace(STRUCK, "~~")
    return re.sub(r"(?m)^(- .*\n)\n(?=- )", r"\1", text)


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


def _code(lines: list[Line], page: Page) -> str:
    starts = {line: -line.right if page.is_mirrored else line.left for line in lines}
    margin = min(starts.values())
    # A monospaced letter is about 0.6 of its size wide.
    rows = (
        " " * min(round((starts[line] - margin) / (0.6 * line.style.size)), 80) + line.text for line in lines
    )
    return fenced("\n".join(rows))
