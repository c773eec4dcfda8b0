"""One input's text as a page: what was kept, what was left out, and where it is cut. It has no script."""

from collections.abc import Iterator, Mapping, Sequence
from typing import BinaryIO

from loadstone._engine.alignment import Cut, Passage
from loadstone._engine.inspection import CUT_OFF, JUDGED_ALONE, Inspection
from loadstone._omissions import meaning_of
from loadstone._report.markup import Children, Html, assets, opening, place, tag
from loadstone._report.omissions import totals
from loadstone._wording import clipped

# A passage with more characters or lines than these is folded.
_LONG, _MANY_LINES = 400, 3


def write_inspection(file: BinaryIO, inspections: Sequence[Inspection]) -> None:
    """The first is the input, and the rest are its attachments."""
    file.writelines(piece.encode() for piece in _page(inspections))


def _page(inspections: Sequence[Inspection]) -> Iterator[str]:
    # A parser may name a kind anything, so its class is a number.
    kinds = dict.fromkeys(kind for each in inspections for kind in each.omitted)
    classes = {kind: f"kind-{number}" for number, kind in enumerate(kinds)}
    hiding = "".join(
        f".input:has(input.{name}:not(:checked)) .passage.{name} {{ display: none; }}\n"
        for name in classes.values()
    )
    yield opening(inspections[0].entry.input, Html(assets("report.css", "inspection.css") + hiding))
    yield tag("header", tag("p.masthead", tag("b", "loadstone"), " Inspection of one input"))
    yield "<main>"
    for each in inspections:
        yield '<article class="input">'
        yield _head(each, is_attachment=each is not inspections[0])
        if each.omitted:
            yield totals(
                each.omitted, each.kept, lambda kind: _switch(kind, classes[kind]), _switch("kept", "kept")
            )
        yield from (_piece(piece, classes) for piece in each.flow)
        if each.is_cut_off and each.flow:
            yield tag("p.advice.warning", CUT_OFF)
        yield "</article>"
    yield "</main></body></html>\n"


def _head(inspection: Inspection, *, is_attachment: bool) -> Html:
    entry = inspection.entry
    return tag(
        f"div.verdict.{entry.outcome}",
        tag("h2" if is_attachment else "h1", inspection.headline),
        tag("p", "Attachment " if is_attachment else None, place(entry.input)),
        tag("p", "It redirects to ", place(inspection.redirects_to)) if inspection.redirects_to else None,
        tag("p.advice", entry.detail) if entry.reason else None,
        (tag("p.advice.warning", warning) for warning in entry.warnings),
        tag("p.advice.warning", CUT_OFF) if inspection.is_cut_off else None,
        tag("p.advice", tag("small", JUDGED_ALONE)) if inspection.is_web_page else None,
    )


def _switch(kind: str, name: str) -> Html:
    return tag("label", Html(f'<input type="checkbox" class="{name}" autocomplete="off" checked>'), kind)


def _piece(piece: str | Cut | Passage, classes: Mapping[str, str]) -> Html:
    match piece:
        case Cut():
            repeated = tag("mark", piece.repeated, title="Repeated from the document before")
            body: list[Children] = [_piece(each, classes) for each in piece.body]
            return tag(
                "section.card.document",
                tag(
                    "h2",
                    tag("a", f"Document {piece.number:,}", href=f"#{piece.document.id}"),
                    tag("span", piece.place),
                    tag("small", piece.size),
                ),
                tag("p.text", repeated, dir="auto") if piece.repeated else None,
                body,
                id=piece.document.id,
            )
        case Passage():
            return _passage(piece, classes[piece.kind])
    return tag("p.text", piece, dir="auto")


def _passage(passage: Passage, name: str) -> Html:
    label = tag(
        "span.label",
        tag("b", "Left out: ", passage.kind),
        tag("small", passage.size),
        tag("small.why", meaning_of(passage.kind)),
    )
    text = tag("p.text", passage.text, dir="auto")
    if len(passage.text) <= _LONG and passage.text.count("\n") < _MANY_LINES:
        return tag(f"div.passage.omitted.{name}", label, text)
    start = tag("span.start", clipped(passage.text.replace("\n", " · "), _LONG), dir="auto")
    return tag(f"details.passage.omitted.{name}", tag("summary", label, start), text)
