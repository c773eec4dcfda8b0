"""From an input's parts to its documents, but for their ids. A worker can do this ahead of their turn."""

import dataclasses
from collections.abc import Iterable, Iterator

from loadstone._content import Content, Shaped
from loadstone._model import Metadata, Part
from loadstone._omissions import count_words
from loadstone._options import ShapeOptions, narrowed
from loadstone._text.markdown import without_link_targets
from loadstone._text.sections import shape
from loadstone._tokens import masked_in_text

# An input with more is cut in its turn, a few documents at a time.
MOST_SHAPED_AHEAD = 1_000_000
_CHARACTERS_OF_METADATA = 200


@dataclasses.dataclass(frozen=True, repr=False)
class Shaper:
    options: ShapeOptions
    # It stands for the options.
    shape_key: str
    # The caller's. It comes first, and has the last word.
    metadata: Metadata
    # Those of the source's URL, to be masked.
    tokens: frozenset[str]

    def documents(self, content: Content) -> Iterable[Part]:
        return shaped.documents if (shaped := self._done_ahead(content)) else self._shape(content.parts)

    def words(self, content: Content) -> int | None:
        """Those that were kept. They are counted only where some were omitted."""
        if not content.omitted:
            return None
        shaped = self._done_ahead(content)
        return (shaped and shaped.words) or count_kept(part.text for part in content.parts)

    def portable(self) -> "Shaper | None":
        """Fit for another process, unless it counts with a tokenizer or a function of this one."""
        if self.options.count_tokens or self.options.token_counter or self.options.model_limit:
            return None
        return dataclasses.replace(self, options=narrowed(self.options, ShapeOptions))

    def shape_ahead(self, content: Content) -> None:
        documents, size = [], 0
        for document in self._shape(content.parts):
            documents.append(document)
            if (size := size + len(document.text) + _CHARACTERS_OF_METADATA) > MOST_SHAPED_AHEAD:
                return
        content.shaped = Shaped(content.parts, self._key, documents, self.words(content))

    @property
    def _key(self) -> object:
        return self.shape_key, self.metadata, self.tokens

    def _done_ahead(self, content: Content) -> Shaped | None:
        """It no longer holds once a crawl has changed the text, or given the page to another source."""
        shaped = content.shaped
        return shaped if shaped and shaped.parts is content.parts and shaped.key == self._key else None

    def _shape(self, parts: Iterable[Part]) -> Iterator[Part]:
        return shape(map(self._prepared, parts), self.options)

    def _prepared(self, part: Part) -> Part:
        tokens = self.tokens
        metadata = {
            name: masked_in_text(value, tokens) if isinstance(value, str) else value
            for name, value in {**self.metadata, **part.metadata, **self.metadata}.items()
        }
        anchors = [(masked_in_text(heading, tokens), fragment) for heading, fragment in part.anchors]
        return Part(masked_in_text(part.text, tokens), metadata, anchors, part.verbatim, part.seam)


def count_kept(texts: Iterable[str]) -> int:
    """A link's target is no word, whether it is kept or not."""
    return sum(count_words(without_link_targets(text)) for text in texts)
