"""A crawled page as Haystack 1.x identified, named and saved it."""

from __future__ import annotations

import hashlib
import json
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loadstone._errors import UsageError
from loadstone.haystack._framework import hash128

_HASHABLE_FIELDS = ("content", "content_type", "score", "meta", "embedding")
_NOT_IN_FILE_NAMES = re.compile(r"""[<>:'"/\\|?*\0 ]""")
_URL_IN_NAME = 129
# File systems allow 255 bytes. The hash and the ending take 12.
_BYTES_IN_NAME = 243
_log = logging.getLogger("loadstone")


def check_hash_keys(keys: Sequence[str]) -> None:
    if unknown := [key for key in keys if key not in _HASHABLE_FIELDS and not key.startswith("meta.")]:
        raise UsageError(f"id_hash_keys takes {', '.join(_HASHABLE_FIELDS)} and meta.url, not {unknown[0]!r}")
    if keys and all(key.startswith("meta.") and key != "meta.url" for key in keys):
        raise UsageError("id_hash_keys names nothing that a page has; its meta holds only meta.url")


def record_of(url: str, text: str, hash_keys: Sequence[str]) -> dict[str, Any]:
    """The fields of a 1.x document, in the order of its JSON files."""
    record: dict[str, Any] = {
        "content": text,
        "content_type": "text",
        "score": None,
        "meta": {"url": url},
        "id_hash_keys": list(hash_keys) or ["content"],
        "embedding": None,
    }
    values = {**record, "meta.url": url}
    hashed = "".join(f":{values[key]}" for key in hash_keys if key in values) if hash_keys else text
    return {**record, "id": f"{hash128(hashed):02x}"}


def default_name(url: str, text: str) -> str:
    readable = _NOT_IN_FILE_NAMES.sub("_", url[:_URL_IN_NAME]).encode()[:_BYTES_IN_NAME]
    digest = hashlib.md5(url.encode(), usedforsecurity=False).hexdigest()
    return f"{readable.decode(errors='ignore')}_{digest[-6:]}"


@dataclass
class Archive:
    """A folder with one JSON file for each page."""

    folder: Path
    name_of: Callable[[str, str], str]
    overwrite: bool
    path_field: str | None

    def __post_init__(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)

    def save(self, record: dict[str, Any]) -> None:
        """A file that can't be written is logged, and its page is still returned."""
        url = record["meta"]["url"]
        path = self.folder / f"{self.name_of(url, record['content'])}.json"
        if self.path_field:
            record["meta"][self.path_field] = str(path)
        try:
            if not path.resolve().is_relative_to(self.folder.resolve()):
                raise ValueError("crawler_naming_function gave a name outside output_dir")
            if self.overwrite or not path.exists():
                path.write_text(json.dumps(record), encoding="ascii")
        except (OSError, ValueError) as error:
            _log.error("%s could not be saved as %s: %s", url, path, error)
