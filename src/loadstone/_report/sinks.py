"""What the embedding model and each sink got in a sync, and what they still lack."""

from loadstone._embedding import EmbeddingTally
from loadstone._report.markup import Html, badge, section, tag
from loadstone._report.sections import Facts
from loadstone._sinks.tally import SinkTally
from loadstone._wording import count_of


def sinks(facts: Facts) -> Html | None:
    summary = facts.run.summary
    items = [_vectors(EmbeddingTally(**summary["embedding"]))] if summary.get("embedding") else []
    items += [_sink(name, SinkTally(**tally)) for name, tally in summary.get("sinks", {}).items()]
    return section("Embedding and sinks", tag("ul.card.sinks", items), id="sinks") if items else None


def _vectors(tally: EmbeddingTally) -> Html:
    got = f"Vectors: {tally.embedded:,} embedded, {tally.reused:,} reused."
    return _item(tally.model, got, tally, "vector")


def _sink(name: str, tally: SinkTally) -> Html:
    got = f"Documents sent: {tally.added:,} added, {tally.updated:,} updated, {tally.removed:,} removed."
    return _item(name, f"{got} It holds {count_of(tally.holds, 'document')}.", tally, "change")


def _item(name: str, got: str, tally: EmbeddingTally | SinkTally, noun: str) -> Html:
    lacking = tag("b", f"Still lacking: {count_of(tally.lacking, noun)}."), " The next sync tries again."
    return tag(
        "li",
        badge("failed") if tally.error else tag("span.badge.good", "in step"),
        tag(
            "div.particulars",
            tag("b.name", name),
            tag("p", got),
            tag("p", lacking) if tally.lacking else None,
            tag("p.error", tally.error) if tally.error else None,
        ),
    )
