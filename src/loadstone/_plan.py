"""From a caller's arguments to a job for the engine."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from loadstone._config import Config, read_config
from loadstone._engine.run import Job
from loadstone._errors import UsageError
from loadstone._options import Options
from loadstone._sources.registry import sources_from


@dataclass
class Plan:
    job: Job
    # Options of the whole run, such as `strict` and `store`: the caller's, or else the file's.
    settings: dict[str, Any]


def plan(sources: Sequence[Any], options: Mapping[str, Any], **settings: Any) -> Plan:
    """A source's own options outrank the caller's, which outrank the defaults in loadstone.toml."""
    options = dict(options)
    path = options.pop("config", None)
    if sources and path:
        raise UsageError("name sources or a config file, not both")
    config = Config(sources=list(sources)) if sources else read_config(path)
    settings |= {name: options.pop(name, None) for name in ("strict", "fail_fast", "cluster")}
    settings = config.run | {name: value for name, value in settings.items() if value is not None}
    shared = Options().merge(config.defaults).merge(options)
    job = Job(
        sources_from(config.sources, shared, config.folder),
        settings.get("fail_fast", False),
        settings.get("cluster"),
    )
    return Plan(job, settings)
