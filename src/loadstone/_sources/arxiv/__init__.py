"""Papers from arXiv, by id or by query."""
