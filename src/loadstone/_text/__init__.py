"""Cutting text into sections and chunks."""

from loadstone._text.blocks import split_blocks
from loadstone._text.markdown import fenced
from loadstone._text.sections import title_of
from loadstone._text.shaping import shape

__all__ = ["fenced", "shape", "split_blocks", "title_of"]
