"""Cutting text into sections and chunks."""

from loadstone._text.blocks import split_blocks
from loadstone._text.shaping import shape

__all__ = ["shape", "split_blocks"]
