"""A page as a sequence of text blocks inside nested boxes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, takewhile

from turbohtml import Element, Node, Text

from loadstone._html.markup.tables import is_layout
from loadstone._html.visible import HEADINGS
from loadstone._regex import lazy_regex

_BLOCK_TAGS = (
    *HEADINGS,
    *("address", "article", "aside", "blockquote", "center", "dd", "details", "dialog", "div", "dl", "dt"),
    *(
        "fieldset",
        "figcaption",
        "figure",
        "footer",
        "form",
        "header",
        "hgroup",
        "legend",
        "li",
        "main",
        "nav",
    ),
    *("ol", "p", "pre", "section", "summary", "table", "td", "th", "tr", "ul"),
)
WHOLE_TAGS = frozenset({*HEADINGS, "pre", "table", "ul", "ol"})
_CARD_TAGS = (*HEADINGS, "article", "section", "form")


_WORD = lazy_regex(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|h[1-6]|\b[pa]\b")


# A site uses the same names on every page.
@lru_cache(maxsize=8192)
def words_of(names: str) -> frozenset[str]:
    return frozenset(" ".join(_WORD.findall(names)).lower().split())


@dataclass(slots=True)
class Box:
    """An element that holds the blocks from `start` up to `end`."""

    tag: str
    # Its class, id and role: what the page's author calls it.
    names: str
    parent: int
    linked: bool
    start: int
    end: int

    @property
    def words(self) -> frozenset[str]:
        return words_of(f"{self.tag} {self.names}")


@dataclass(slots=True)
class Block:
    """A paragraph's worth of text, or a whole list, table or code block. It is kept or dropped as one."""

    box: int
    text: str
    # Of the inline element that holds most of the text, if one does.
    names: str = ""
    link_length: int = 0
    links: int = 0
    # Its list items, rows or line breaks.
    lines: int = 0
    # The pictures in it and since the block before.
    images: int = 0


@dataclass(slots=True)
class Outline:
    """Boxes and blocks in document order. The first box is the root, and its own parent."""

    title: str
    description: str
    # The page's Open Graph type.
    kind: str
    boxes: list[Box] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)


class Cutter:
    """Fills in the outline of an element, then cuts the unwanted blocks out of it."""

    def __init__(self, root: Element, outline: Outline) -> None:
        self.outline = outline
        self._elements: list[Element] = []
        # Each block's nodes. One that fills its box has none, and goes when the box is emptied.
        self._runs: list[Sequence[Node]] = []
        # Runs with pictures but no text, each with the number of blocks before it.
        self._pictures: list[tuple[int, Sequence[Node]]] = []
        self._images = 0
        self._leaves, self._branches = _containers(root)
        self._walk(root)

    def nodes(self, block: int) -> list[Node]:
        if not (run := self._runs[block]):
            return [self._elements[self.outline.blocks[block].box]]
        return [run[0], *takewhile(run[-1].__ne__, run[0].next_siblings), run[-1]] if run[1:] else [run[0]]

    def blocks_in(self, element: Element) -> range:
        boxes = zip(self.outline.boxes, self._elements, strict=True)
        return next((range(box.start, box.end) for box, own in boxes if own == element), range(0))

    def labels(self, labelled: Mapping[Element, str]) -> list[str]:
        """For each block, the label of the outermost box around it that has one, or else ""."""
        labels = [""]
        for box, element in zip(self.outline.boxes[1:], self._elements[1:], strict=True):
            labels.append(labels[box.parent] or labelled.get(element, ""))
        return [labels[block.box] for block in self.outline.blocks]

    def keep(self, kept: Sequence[bool]) -> None:
        """Remove the other blocks, and the pictures that do not stand between two kept ones."""
        boxes, before = self.outline.boxes, list(accumulate(kept, initial=0))
        alive = [before[box.start] < before[box.end] for box in boxes]
        for box, element, lives in zip(boxes, self._elements, alive, strict=True):
            if not lives and alive[box.parent]:
                # The emptied element still keeps the text on either side apart.
                element.clear()
                element.tag = "div"
        blocks = zip(self.outline.blocks, self._runs, kept, strict=True)
        unwanted = [run for block, run, keep in blocks if not keep and alive[block.box]]
        unwanted += [
            run for at, run in self._pictures if not (0 < at < len(kept) and kept[at - 1] and kept[at])
        ]
        for run in unwanted:
            for node in run:
                node.extract()

    def _walk(self, root: Element) -> None:
        boxes, blocks = self.outline.boxes, self.outline.blocks
        leaves, branches = self._leaves, self._branches
        stack = [(self._open(root, 0), iter(root))]
        while stack:
            index, children = stack[-1]
            run: list[Node] = []
            for child in children:
                if not isinstance(child, Element):
                    if isinstance(child, Text) and not child.data.isspace():
                        run.append(child)
                elif (is_branch := child in branches) or child in leaves:
                    if run:
                        self._add_run(run, index)
                        run = []
                    inner = self._open(child, index)
                    if is_branch and not (child.tag in WHOLE_TAGS and _is_indivisible(child)):
                        stack.append((inner, iter(child)))
                        break
                    self._add_whole(child, inner, leaves.get(child) or child.text)
                else:
                    run.append(child)
            else:
                if run:
                    self._add_run(run, index)
                boxes[index].end = len(blocks)
                stack.pop()

    def _open(self, element: Element, parent: int) -> int:
        """Add an element's box, and return its number."""
        boxes, tag, start = self.outline.boxes, element.tag, len(self.outline.blocks)
        linked = tag == "a" or (parent > 0 and boxes[parent].linked)
        boxes.append(Box(tag, _names(element), parent, linked, start, start + 1))
        self._elements.append(element)
        return len(boxes) - 1

    def _add_whole(self, element: Element, box: int, text: str) -> None:
        block = Block(box, " ".join(text.split()))
        if inner := element.select_one("*"):
            _count_markup(element, block)
            if block.lines:
                block.text = " ".join(" ".join(element.strings).split())
            if 2 * len(inner.text) > len(block.text):
                block.names = f"{inner.tag} {_names(inner)}"
        self._add(block, ())

    def _add_run(self, run: Sequence[Node], box: int) -> None:
        texts = [node.text for node in run]
        block = Block(box, " ".join(" ".join(texts).split()))
        for node, text in zip(run, texts, strict=True):
            if isinstance(node, Element):
                _count_markup(node, block)
                if 2 * len(text) > len(block.text) > 0:
                    block.names = f"{node.tag} {_names(node)}"
        self._add(block, run)

    def _add(self, block: Block, run: Sequence[Node]) -> None:
        self._images += block.images
        if block.text:
            if self.outline.boxes[block.box].linked:
                block.link_length, block.links = len(block.text), 1
            block.images, self._images = self._images, 0
            self.outline.blocks.append(block)
            self._runs.append(run)
        elif block.images:
            self._pictures.append((len(self._runs), run))


def _containers(root: Element) -> tuple[dict[Node, str], set[Node]]:
    """The innermost block-level elements that have text, with that text; and all that hold any of those."""
    leaves: dict[Node, str] = {}
    branches: set[Node] = {root}
    for element in reversed(list(root.iter_elements(_BLOCK_TAGS))):
        if element not in branches and (text := element.text.strip()):
            leaves[element] = text
            node = element.parent
            while node is not None and node not in branches:
                branches.add(node)
                node = node.parent
    return leaves, branches


def _names(element: Element) -> str:
    attr = element.attr
    return f"{attr('class') or '':.200} {attr('id') or '':.60} {attr('role') or '':.100}"


def _is_indivisible(element: Element) -> bool:
    """Headings, code, data tables and lists of text are. A list of cards or posts is only a layout."""
    if element.tag == "table":
        return not is_layout(element)
    if element.tag in ("ul", "ol"):
        if next(element.iter_elements(_CARD_TAGS), None):
            return False
        boxes = len(element.select("div"))
        return not boxes or boxes <= len(element.select("li, table")) + 3 * len(element.select("pre"))
    return True


def _count_markup(element: Element, block: Block) -> None:
    for inner in element.iter_elements(("a", "img", "li", "tr", "br"), True):
        tag = inner.tag
        if tag == "a":
            # A heading's link to itself leads nowhere.
            if element.tag not in HEADINGS or not (inner.attr("href") or "#").startswith("#"):
                block.links += 1
                block.link_length += len(" ".join(inner.text.split()))
        elif tag == "img":
            block.images += 1
        else:
            block.lines += 1
