"""The vectors that a sink is given, out of those that the store keeps."""

from collections.abc import Callable
from dataclasses import dataclass

from loadstone._embedding import VectorCache
from loadstone._model import Document


@dataclass(frozen=True)
class VectorSupply:
    cache: VectorCache
    # For a LangChain store that has Embeddings: their vectors, of which these are or are the like.
    own: VectorCache | None = None
    # False if the run's embedding failed. What it lacks is then not asked for again.
    is_whole: bool = True
    # Called when the delivery ends, with whether it went well.
    finish: Callable[[bool], None] = lambda is_sound: None

    @property
    def is_own(self) -> bool:
        """Those are of the text as it is. The vectors of `embed=` follow the title and the section too."""
        return self.cache is self.own

    @property
    def model(self) -> str:
        """The same for all vectors that may stand side by side."""
        return (self.own or self.cache).key

    def may_join(self, noted: str | None) -> bool:
        """With no word to the contrary, a LangChain store was filled by the Embeddings that it has."""
        return self.is_own and (noted is None or family_of(noted) == family_of(self.cache.key))

    def of(self, documents: list[Document]) -> list[list[float]]:
        cache = self.cache
        # Those of `embed=` are tied to the corpus already, and a sink's copy may have keys that others added.
        found = cache.of_documents(documents) if self.is_own else cache.of_texts(self._texts(documents))
        return list(map(list, found))

    def has(self, documents: list[Document]) -> list[bool]:
        return [True] * len(documents) if self.is_whole else list(map(bool, self.cache.held(documents)))

    def _texts(self, documents: list[Document]) -> list[str]:
        return list(map(self.cache.model.text_of, documents))


def family_of(name: str) -> str:
    """What the names of LangChain models share, if nothing has shown that they differ."""
    return name.partition("/")[0]
