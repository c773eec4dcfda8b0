"""Running --jq."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from loadstone._errors import Failed
from loadstone._parsers.records import DECODER, as_json


def matches(query: str, values: Iterable[Any]) -> Iterator[Any]:
    import jq  # type: ignore[import-not-found]

    # jq keeps a number's digits, but its binding would round them: so text goes in, and text comes out.
    program = jq.compile(f"({query}\n) | tojson")
    is_matched = False
    for value in values:
        # jq refuses half a surrogate pair.
        text = as_json(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        try:
            for match in program.input_text(text):
                is_matched = is_matched or match != "null"
                yield DECODER.decode(match)
        except ValueError as error:
            cause = " ".join(str(error).split())[:300]
            advice = "Correct the query; []? passes over a list that some records lack."
            raise Failed("bad-query", f"--jq failed: {cause}. {advice}") from None
    if not is_matched:
        raise Failed("no-match", f"Nothing in the file matches --jq {query!r}. Check the query's keys.")
