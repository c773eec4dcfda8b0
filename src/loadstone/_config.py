"""loadstone.toml: the sources of a job, each with its own options."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from loadstone._errors import UsageError
from loadstone._options import FIELDS, option_name, unknown_name
from loadstone._store import history

DEFAULT_FILE = "loadstone.toml"
# Options of a whole run, which can't differ from source to source.
_RUN_PATHS = ("output", "ledger", "report", "store", "changes", "summary", "source_list")
RUN_KEYS = (*_RUN_PATHS, "strict", "fail_fast", "cluster", "embed", "to", "prune", "quiet")
# These are for one run, and would do harm on every night.
_FLAGS_ONLY = ("dry_run", "allow_mass_change", "refresh")
# With two dollar signs it stands for itself.
_VARIABLE = re.compile(r"\$(\$)?\{([A-Za-z_]\w*)\}")


@dataclass(frozen=True)
class SinkAddress:
    text: str = field(repr=False)  # it may hold a password
    # Where a relative path starts.
    folder: Path = Path()


@dataclass
class Config:
    file: Path | None = None
    sources: list[Any] = field(default_factory=list)
    source_list: str | None = None
    defaults: dict[str, Any] = field(default_factory=dict)
    run: dict[str, Any] = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        """Where relative paths start."""
        return self.file.parent if self.file else Path()


def read_config(path: str | Path | None) -> Config:
    file = Path(path or DEFAULT_FILE)
    if not path and not file.exists():
        raise UsageError(f"nothing to load: name a URL, a folder or a file, or list them in {file}")
    config = Config(file)
    for key, value in _with_paths(_expanded(_table(file), file), file.parent).items():
        name = key.replace("-", "_")
        if key == "source":
            config.sources = _sources(value, file)
        elif name == "source_list":
            config.source_list = str(_run_value(key, value, file))
        elif name in RUN_KEYS:
            config.run[name] = _run_value(key, value, file)
        elif option_name(key):
            config.defaults[key] = value
        elif name in _FLAGS_ONLY:
            raise UsageError(f"{file}: {key} is for one run only, so pass it as an option")
        elif key == "from":
            raise UsageError(f"{file}: put a line with [[source]] above each from")
        else:
            raise unknown_name(f"key in {file}:", key, ["source", *RUN_KEYS, *FIELDS], hyphens=True)
    return config


def store_in(file: Path) -> str | None:
    """The store that a file names, for those who need none of its other settings, or their variables."""
    table = {"store": _expanded(_table(file).get("store"), file)}
    store = _with_paths(table, file.parent)["store"]
    return None if store is None else str(_run_value("store", store, file))


def config_of(store: str | os.PathLike[str] | None) -> Path | None:
    """The file that names a store, or that it was last synced with, or the one here if it names none."""
    here = Path(DEFAULT_FILE)
    if not store:
        return here if here.is_file() else None
    for file in filter(Path.is_file, (here, Path(store).parent / DEFAULT_FILE)):
        if (named := store_in(file)) and os.path.realpath(named) == os.path.realpath(store):
            return file
    last = history.last_config(Path(store))
    if last and last.is_file():
        return last
    return here if here.is_file() and not store_in(here) else None


def _table(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise UsageError(f"{file} does not exist") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{file}: {error}") from None


def _expanded(value: Any, file: Path) -> Any:
    """With each ${NAME} replaced by that environment variable."""

    def variable(found: re.Match[str]) -> str:
        if found[1]:
            return found[0][1:]
        if found[2] not in os.environ:
            raise UsageError(f"{file}: the environment variable {found[2]} is not set")
        return os.environ[found[2]]

    match value:
        case str():
            return _VARIABLE.sub(variable, value)
        case list():
            return [_expanded(item, file) for item in value]
        case dict():
            return {key: _expanded(item, file) for key, item in value.items()}
    return value


def _sources(value: object, file: Path) -> list[Any]:
    if not isinstance(value, list):
        raise UsageError(f"{file}: write each source as [[source]], with two brackets")
    for key in (key for source in value if isinstance(source, Mapping) for key in source):
        if key.replace("-", "_") in RUN_KEYS:
            raise UsageError(f"{file}: {key} is for the whole run, so move it above the first [[source]]")
        if key != "from" and not option_name(key):
            raise unknown_name(f"key of a source in {file}:", key, ["from", *FIELDS], hyphens=True)
    return [_with_paths(source, file.parent) if isinstance(source, Mapping) else source for source in value]


def _run_value(key: str, value: object, file: Path) -> object:
    if key == "to":
        addresses = value if isinstance(value, list) else [value]
        if not all(isinstance(address, str) for address in addresses):
            raise UsageError(f"{file}: to must be a string, or a list of strings")
        return [SinkAddress(str(address), file.parent) for address in addresses]
    is_text = key.replace("-", "_") in _RUN_PATHS or key in ("cluster", "embed")
    if not isinstance(value, str if is_text else bool):
        raise UsageError(f"{file}: {key} must be {'a string' if is_text else 'true or false'}")
    return value


def _with_paths(table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    paths = (*_RUN_PATHS, "source-list", "ca-bundle", "ca_bundle")
    found = dict(table)
    for key, value in table.items():
        if isinstance(value, str) and value != "-":
            path = folder / os.path.expanduser(value)
            if key in paths or (key == "tokenizer" and _is_local(value, path)):
                is_folder = key == "output" and value.endswith(("/", os.sep))
                found[key] = os.path.join(path, "") if is_folder else str(path)
    return found


def _is_local(name: str, path: Path) -> bool:
    """And not the name of a repository."""
    return name.startswith((".", "~")) or name.endswith(".json") or os.path.exists(path)
