"""loadstone's own options, as keywords of the drop-ins."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from loadstone._errors import UsageError
from loadstone._options import Options

SERVICES = (
    *("user_agent", "proxy", "ca_bundle", "insecure", "public_only", "delay"),
    *("retries", "timeout", "min_speed", "max_redirects", "max_size"),
)
NETWORK = (*SERVICES, "auth", "connections", "max_wait")
PARSING = ("max_memory", "max_unpacked", "parse_timeout")


def with_keywords(options: Options, given: Mapping[str, object], allowed: Collection[str]) -> Options:
    """The options with the caller's on top. One that would have no effect here is refused."""
    merged = options.merge(given)
    for name in given:
        if name not in allowed:
            raise UsageError(f"{name} does not apply to this loader. LoadstoneLoader takes every option.")
    return merged


def as_tuple(value: str | Collection[str] | None) -> tuple[str, ...]:
    """A bare string is one item, not its characters."""
    return (value,) if isinstance(value, str) else tuple(value or ())
