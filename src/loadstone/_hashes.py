"""Short hashes of settings, by which a sync tells whether what it has stored still holds."""

import contextlib
import functools
import hashlib
import re
from collections.abc import Mapping
from enum import Enum
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType

_PLAIN = (str, bytes, int, float, type(None), Enum, re.Pattern, PurePath)
_MAX_DEPTH = 8


def hash_of(*values: object) -> str:
    """Of values whose repr says all about them."""
    return hashlib.sha256(repr(values).encode(errors="backslashreplace")).hexdigest()[:32]


def described(value: object, depth: int = 0) -> object:
    """A setting in terms that are the same in every process. A function is its code and what it was given."""
    if isinstance(value, _PLAIN):
        return value
    if depth > _MAX_DEPTH:  # functions may refer to each other
        return None
    match value:
        case Mapping():
            within: list[object] = list(value.items())
        case list() | tuple():
            within = list(value)
        case set() | frozenset():
            return sorted(repr(described(item, depth + 1)) for item in value)
        case functools.partial():
            within = [value.func, value.args, value.keywords]
        case MethodType():
            within = [value.__func__, value.__self__]
        case CodeType():
            within = [value.co_code, value.co_names, *value.co_consts]
        case FunctionType():
            given = (value.__defaults__, value.__kwdefaults__, *_surroundings(value))
            within = [value.__qualname__, value.__code__, *given]
        case _:
            call = vars(type(value)).get("__call__")
            attributes = {} if isinstance(value, type) else getattr(value, "__dict__", {})
            name = getattr(value, "__qualname__", type(value).__qualname__)
            within = [name, call if isinstance(call, FunctionType) else None, *_settings(attributes)]
    return [described(item, depth + 1) for item in within]


def _surroundings(function: FunctionType) -> list[object]:
    """What it takes from its closure, and the constants and helpers of its own module that it names."""
    code, module = function.__code__, function.__globals__
    enclosed = {}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not yet assigned
            enclosed[name] = cell.cell_contents
    named = {name: module[name] for name in code.co_names if name in module}
    own = {name: value for name, value in named.items() if getattr(value, "__globals__", module) is module}
    return _settings(enclosed | own)


def _settings(variables: Mapping[str, object]) -> list[object]:
    """A list or a dict is more often a log or a cache, which would differ on every run."""
    fixed = (*_PLAIN, tuple, frozenset, FunctionType, functools.partial)
    return [value for value in variables.values() if isinstance(value, fixed)]
