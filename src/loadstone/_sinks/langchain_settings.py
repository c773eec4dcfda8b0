"""What can be told of a LangChain `Embeddings` without calling it."""

import contextlib
import inspect
import re
from collections.abc import Collection, Iterator, Mapping
from enum import Enum
from pathlib import PurePath
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import NamedTuple

from loadstone._hashes import described, hash_of

_SECRET = re.compile(r"(api_?key|access_key|secret|password|(api|auth|access)_token)$", re.I)
_SPECIAL = re.compile(r"(?<!__call)__$")
_SCALARS = (str, int, float)
_PLAIN = (*_SCALARS, type(None), bytes, list, tuple, set, frozenset, Mapping, Enum, PurePath, CodeType, type)
# Their objects, such as patterns, locks, loggers and files, hide no model.
_HARMLESS = re.compile(r"_abc|_io|_thread|collections|itertools|logging|queue|re$|(numpy\.)?random|threading")
_MAX_DEPTH = 16


class Hashes(NamedTuple):
    """Of all settings; of the strings and numbers among them; and of the models that they name."""

    whole: str
    values: str
    named: str


class Settings:
    """Its attributes, its code and that code's variables, each by the path of names that leads to it."""

    def __init__(self, embeddings: object) -> None:
        found = {path: value for path, value in _walk(embeddings) if not _SECRET.search(path)}
        self._all = {path: hash_of(described(_comparable(value))) for path, value in found.items()}
        self._scalars = {path: value for path, value in found.items() if isinstance(value, _SCALARS)}
        # No counter is one of these. If one changes with use, a default has been filled in.
        self._choices = {path for path, value in found.items() if isinstance(value, str | bool | None)}
        # A mapping may hold both a counter and a model's name.
        for path, value in found.items():
            if isinstance(value, Mapping):
                texts = {key: item for key, item in value.items() if isinstance(item, str | bool)}
                self._all[f"{path}[]"] = hash_of(described(texts))
                self._choices.add(f"{path}[]")
        self._named = {
            value
            for path, value in self._scalars.items()
            if isinstance(value, str) and "model" in path.rpartition(".")[2].lower()
        }
        self.possible_counters = {
            path
            for path, value in found.items()
            if isinstance(value, list) or (type(value) is int and not value)
        }
        # Whether its model may lie in an object, such as a session or a client, and in no setting.
        self.is_vague = not self._named and any(map(_is_opaque, found.values()))

    def hashes(self, counters: Collection[str]) -> Hashes:
        whole, values = (
            hash_of({path: value for path, value in each.items() if path not in counters})
            for each in (self._all, self._scalars)
        )
        return Hashes(whole, values, hash_of(sorted(self._named)))

    def counters(self, later: "Settings") -> set[str]:
        """What has changed merely by its being used is a counter, a log or a cache, and no setting."""
        changed = {path for path in self._all | later._all if self._all.get(path) != later._all.get(path)}
        return changed - self._choices - later._choices


def _walk(embeddings: object) -> Iterator[tuple[str, object]]:
    kind, seen = type(embeddings), dict[int, object]()
    waiting = [(kind.__name__, embeddings, 0)]
    while waiting:
        path, value, depth = waiting.pop()
        is_new = id(value) not in seen and not isinstance(value, ModuleType | MemberDescriptorType)
        if is_new and depth < _MAX_DEPTH and (members := _members_of(value, kind.__module__)):
            seen[id(value)] = value
            waiting += [(f"{path}.{name}", member, depth + 1) for name, member in members.items()]
        elif is_new:
            yield path, value


def _members_of(value: object, module: str) -> dict[str, object]:
    """Of code, of embedders, and of the other objects of this module."""
    match value:
        case FunctionType():
            return _variables_of(value)
        case MethodType():
            return {"function": value.__func__, "self": value.__self__}
        case property():
            return {"function": value.fget}
        case staticmethod() | classmethod():
            return {"function": value.__func__}
    is_own = hasattr(type(value), "embed_documents") or type(value).__module__ == module
    if isinstance(value, _PLAIN) or not is_own:
        return {}
    kinds = (kind for kind in type(value).__mro__ if not kind.__module__.startswith(("pydantic", "builtins")))
    members = {f"{kind.__name__}.{name}": each for kind in kinds for name, each in vars(kind).items()}
    for slot, _ in inspect.getmembers_static(type(value), inspect.ismemberdescriptor):
        members[slot] = getattr(value, slot, None)
    for holder in ("__dict__", "__pydantic_private__"):
        members |= getattr(value, holder, None) or {}
    return {name: each for name, each in members.items() if not _SPECIAL.search(name)}


def _variables_of(function: FunctionType) -> dict[str, object]:
    code, module = function.__code__, function.__globals__
    variables = {"code": code, "defaults": (function.__defaults__, function.__kwdefaults__)}
    for name in _names_in(code):
        if name in module and getattr(module[name], "__globals__", module) is module:
            variables[name] = module[name]
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not yet assigned
            variables[name] = cell.cell_contents
    return variables


def _names_in(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names_in(each))]


def _comparable(value: object) -> object:
    """An array is known by its numbers."""
    return value.tobytes() if hasattr(value, "tobytes") and not isinstance(value, type) else value


def _is_opaque(value: object) -> bool:
    return not isinstance(value, _PLAIN) and not _HARMLESS.match(type(value).__module__)
