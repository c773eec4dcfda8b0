"""The limit on how deep a page's markup may nest."""

from __future__ import annotations

from turbohtml import Document

from loadstone._errors import Failed

# Like browsers, the parser puts anything deeper beside its parent, in linear time and with no text lost.
_PARSER_DEPTH = 512
# Levels descended by one XPath query.
_STRIDE = 32


def check_nesting(tree: Document, limit: int) -> None:
    """Refuse a page with an element more than `limit` levels down, `<html>` being the first."""
    if limit >= _PARSER_DEPTH:
        return
    strides, rest = divmod(limit, _STRIDE)
    level = tree.xpath("/*" * (rest + 1))
    for _ in range(strides):
        if not level:
            return
        level = tree.xpath("$level" + "/*" * _STRIDE, level=level)  # type: ignore[arg-type]
    if level:
        raise Failed(
            "too-deep", f"The markup nests over {limit} levels deep. Raise --max-nesting to read the page."
        )
