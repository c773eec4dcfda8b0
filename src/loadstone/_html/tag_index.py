"""Find elements of many tags in one walk. On a long page, each walk costs as much as the work it leads to."""

from __future__ import annotations

from collections.abc import Iterable

from turbohtml import Element


class TagIndex:
    """The elements with some tags, as they were when it was taken."""

    def __init__(self, root: Element, tags: Iterable[str]) -> None:
        self._by_tag: dict[str, list[Element]] = {tag: [] for tag in tags}
        for element in root.iter_elements(self._by_tag):
            self._by_tag[element.tag].append(element)

    def of(self, *tags: str) -> list[Element]:
        """One tag after another, each in document order."""
        return [element for tag in tags for element in self._by_tag[tag]]
