"""loadstone.toml: the sources of a job, each with its own options."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loadstone._errors import UsageError
from loadstone._options import FIELDS, option_name, unknown_name

DEFAULT_FILE = "loadstone.toml"
# Options of a whole run, which can't differ from source to source.
_RUN_PATHS = ("output", "ledger", "report", "store", "changes")
_RUN_KEYS = (*_RUN_PATHS, "strict", "fail_fast", "cluster", "prune", "quiet")
# These are for one run, and would do harm on every night.
_FLAGS_ONLY = ("dry_run", "allow_mass_change", "refresh")


@dataclass
class Config:
    # Relative paths start here.
    folder: Path = Path()
    sources: list[Any] = field(default_factory=list)
    defaults: dict[str, Any] = field(default_factory=dict)
    run: dict[str, Any] = field(default_factory=dict)


def read_config(path: str | Path | None) -> Config:
    file = Path(path or DEFAULT_FILE)
    try:
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        hint = f"nothing to load: name a URL, a folder or a file, or list them in {file}"
        raise UsageError(f"{file} does not exist" if path else hint) from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{file}: {error}") from None
    config = Config(file.parent)
    for key, value in _with_paths(table, file.parent).items():
        name = key.replace("-", "_")
        if key == "source":
            config.sources = _sources(value, file)
        elif name in _RUN_KEYS:
            config.run[name] = _run_value(key, value, file)
        elif option_name(key):
            config.defaults[key] = value
        elif name in _FLAGS_ONLY:
            raise UsageError(f"{file}: {key} is for one run only, so pass it as an option")
        elif key == "from":
            raise UsageError(f"{file}: put a line with [[source]] above each from")
        else:
            raise unknown_name(f"key in {file}:", key, ["source", *_RUN_KEYS, *FIELDS], hyphens=True)
    if not config.sources:
        raise UsageError(f'{file} lists no source: add [[source]] with from = "..."')
    return config


def _sources(value: object, file: Path) -> list[Any]:
    if not isinstance(value, list):
        raise UsageError(f"{file}: write each source as [[source]], with two brackets")
    for key in (key for source in value if isinstance(source, Mapping) for key in source):
        if key.replace("-", "_") in _RUN_KEYS:
            raise UsageError(f"{file}: {key} is for the whole run, so move it above the first [[source]]")
        if key != "from" and not option_name(key):
            raise unknown_name(f"key of a source in {file}:", key, ["from", *FIELDS], hyphens=True)
    return [_with_paths(source, file.parent) if isinstance(source, Mapping) else source for source in value]


def _run_value(key: str, value: object, file: Path) -> object:
    is_text = key in _RUN_PATHS or key == "cluster"
    if not isinstance(value, str if is_text else bool):
        raise UsageError(f"{file}: {key} must be {'a string' if is_text else 'true or false'}")
    return value


def _with_paths(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    paths = (*_RUN_PATHS, "ca-bundle", "ca_bundle")
    return {
        k: str(folder / os.path.expanduser(v)) if k in paths and isinstance(v, str) and v != "-" else v
        for k, v in table.items()
    }
