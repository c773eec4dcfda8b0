"""Drop-in replacements for Haystack's `LinkContentFetcher` and `Crawler`, and the engine as a component.

`Crawler` works with farm-haystack (1.x) and with haystack-ai. The components need haystack-ai.
"""

from typing import TYPE_CHECKING

from loadstone.haystack._crawler import Crawler
from loadstone.haystack._framework import IS_1X

if TYPE_CHECKING or not IS_1X:
    from loadstone.haystack._fetcher import LinkContentFetcher
    from loadstone.haystack._source import LoadstoneSource

    __all__ = ["Crawler", "LinkContentFetcher", "LoadstoneSource"]
else:
    __all__ = ["Crawler"]

    def __getattr__(name: str) -> object:
        if name in ("LinkContentFetcher", "LoadstoneSource"):
            raise ImportError(
                f"{name} is a component of haystack-ai, and farm-haystack is installed. "
                "In an environment without it, run: pip install 'loadstone[haystack]'"
            )
        raise AttributeError(f"module 'loadstone.haystack' has no attribute {name!r}")
