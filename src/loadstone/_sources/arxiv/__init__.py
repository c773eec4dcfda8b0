"""arXiv's papers."""

from loadstone._sources.arxiv.api import Paper
from loadstone._sources.arxiv.names import is_paper_url, paper_ids
from loadstone._sources.arxiv.source import ArxivSource

__all__ = ["ArxivSource", "Paper", "is_paper_url", "paper_ids"]
