"""The account of one page: all that was left out of its content, and what its site may put back."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import itemgetter

from turbohtml import Element, Node, Text

from loadstone._content import Doubt
from loadstone._html.choice.doubts import doubts_in
from loadstone._html.choice.layout import Layout
from loadstone._html.choice.outline import Cutter
from loadstone._html.positions import blocks_before
from loadstone._html.visible import NO_WORDS
from loadstone._omissions import Omission
from loadstone._text import split_blocks

_NO_WORDS = ", ".join(NO_WORDS)
# These may stand within a word, or within a secret that must be masked whole.
_WITHIN_WORDS = "wbr, b, strong, i, em, u, mark, :is(pre, code) span"


class Account:
    def __init__(self, *, with_positions: bool = False, with_doubts: bool = False) -> None:
        self._with_positions, self._with_doubts = with_positions, with_doubts
        # A kind, a node, and its text if the node may be emptied before the end.
        self._left_out: list[tuple[str, Node, str | None]] = []
        # Each node's number in the page as it came, and the numbers and texts of those that are kept.
        self._order: dict[Node, int] = {}
        self._kept: list[tuple[int, str, str]] = []
        # For each outline: its blocks' texts, and the doubts among them by their numbers.
        self._outlines: list[tuple[list[tuple[str, bool]], dict[int, Doubt]]] = []

    def open(self, body: Element) -> None:
        if self._with_positions and not self._order:
            self._order = {node: number for number, node in enumerate(body.descendants)}

    def add(self, kind: str, removed: Iterable[Node]) -> None:
        self._left_out += [(kind, node, None) for node in removed]

    def add_blocks(
        self, cutter: Cutter, layout: Layout, verdicts: Sequence[str], base_url: str | None
    ) -> None:
        """Before they are cut."""
        texts = [block.text for block in layout.outline.blocks]
        self._left_out += [(kind, cutter.nodes(at)[0], texts[at]) for at, kind in enumerate(verdicts) if kind]
        if self._with_doubts and (doubts := doubts_in(cutter, layout, verdicts, base_url)):
            self._outlines.append(
                ([(text, not kind) for text, kind in zip(texts, verdicts, strict=True)], doubts)
            )

    def keep(self, content: Element) -> None:
        if self._with_positions:
            texts = (node for node in content.descendants if isinstance(node, Text) and node in self._order)
            self._kept = [(self._order[node], node.data, "") for node in texts]

    def omissions(self, markdown: str) -> Iterator[Omission]:
        """In the page's order and with their positions, if those were asked for."""
        left_out = [
            (self._order.get(node, 0), _text_of(node) if text is None else text, kind)
            for kind, node, text in self._left_out
        ]
        if not self._with_positions:
            return (Omission(kind, text) for _, text, kind in left_out)
        left_out.sort(key=itemgetter(0))
        blocks = split_blocks(markdown)
        offsets = list(accumulate((len(block) + 2 for block in blocks), initial=0))
        passages = ((text, not kind) for _, text, kind in sorted(left_out + self._kept, key=itemgetter(0)))
        return (
            Omission(kind, text, at=min(offsets[count], len(markdown)))
            for (_, text, kind), count in zip(left_out, blocks_before(blocks, passages), strict=True)
        )

    def doubts(self, markdown: str) -> list[Doubt]:
        """In the order in which they would stand."""
        blocks, placed = split_blocks(markdown) if self._outlines else [], []
        for passages, doubts in self._outlines:
            left_out = (at for at, (_, is_kept) in enumerate(passages) if not is_kept)
            counts = zip(left_out, blocks_before(blocks, passages), strict=True)
            placed += [doubts[at]._replace(after=count) for at, count in counts if at in doubts]
        return sorted(placed, key=lambda doubt: doubt.after)


def _text_of(node: Node) -> str:
    if not isinstance(node, Element):
        return node.text.strip()
    if node.tag in NO_WORDS:
        return ""
    if len(node) > 1 or (len(node) and isinstance(node[0], Element)):
        node.remove(_NO_WORDS).strip_tags(_WITHIN_WORDS).normalize()
    return " ".join(node.stripped_strings)
