"""Patterns that are compiled when first used. Compiling them all would be a third of a worker's start."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self.pattern, self._flags = source, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(self.pattern, self._flags), name))
        return found


def lazy_regex(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`, for a constant. Use its methods: the functions of `re` don't take it."""
    return cast("re.Pattern[AnyStr]", _Lazy(source, flags))
