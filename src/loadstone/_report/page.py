"""Puts the page together."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

from loadstone._report.markup import Html, assets, opening, section, tag
from loadstone._report.omissions import left_out
from loadstone._report.sections import Facts, changes, ledger_json, picture, problems, table
from loadstone._report.sinks import sinks
from loadstone._report.tree import tree
from loadstone._report.verdict import Verdict
from loadstone._store.history import PastRun
from loadstone._store.ledger import RunLedger
from loadstone._wording import count_of


def write_report(file: BinaryIO, ledger: RunLedger, run: PastRun, earlier: Sequence[PastRun] = ()) -> None:
    """`earlier` has the runs before this one, latest first."""
    file.writelines(piece.encode() for piece in _page(Facts(ledger, run), earlier))


def _page(facts: Facts, earlier: Sequence[PastRun]) -> Iterator[str]:
    verdict = Verdict(facts)
    script = assets("ledger.js", "tree.js", "table.js")
    yield opening(verdict.headline, assets("report.css"), script)
    yield verdict.banner()
    yield tag(
        "main",
        sinks(facts),
        picture(facts),
        problems(facts),
        changes(facts, earlier),
        left_out(facts),
        tree(facts),
        _copies(facts.run.summary.get("copies", 0), facts.run.summary.get("identical", ())),
        _boilerplate(facts.run.summary.get("boilerplate", {})),
        table(facts),
    )
    yield '<script type="application/json" id="ledger">'
    yield from ledger_json(facts)
    yield f"</script>{tag('script', script, type='module')}</body></html>\n"


def _copies(copies: int, sets: Sequence[tuple[int, list[str]]]) -> Html | None:
    if not copies:
        return None
    items = (
        tag("li", tag("b", f"{size:,} times"), tag("blockquote", (tag("div", name) for name in names)))
        for size, names in sets
    )
    note = (
        f"Loaded {count_of(copies, 'file')} with the same bytes as another, so a search finds their text "
        "more than once. --skip-copies loads one of each."
    )
    return section("Identical files", tag("p.note", note), tag("ul.card.passages", items), id="copies")


def _boilerplate(passages: dict[str, int]) -> Html | None:
    if not passages:
        return None
    items = (
        tag("li", tag("b", f"Removed from {count_of(pages, 'page')}"), tag("blockquote", passage))
        for passage, pages in sorted(passages.items(), key=lambda item: -item[1])
    )
    note = "These passages repeat across a site, so one copy of each was kept. --keep-boilerplate keeps all."
    return section("Boilerplate", tag("p.note", note), tag("ul.card.passages", items), id="boilerplate")
