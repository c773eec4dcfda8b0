"""A component's arguments in haystack-ai's saved form, with any paths, functions and secrets among them."""

import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from haystack import default_from_dict, default_to_dict
from haystack.utils import Secret, deserialize_callable, serialize_callable

T = TypeVar("T")


def to_dict(component: object, arguments: Mapping[str, Any]) -> dict[str, Any]:
    return default_to_dict(component, **_mapped(arguments, _saved))


def from_dict(kind: type[T], data: dict[str, Any]) -> T:
    return default_from_dict(kind, {**data, "init_parameters": _mapped(data["init_parameters"], _restored)})


def revealed(value: Any) -> Any:
    return _mapped(value, lambda inner: inner.resolve_value() if isinstance(inner, Secret) else inner)


def _mapped(value: Any, convert: Callable[[Any], Any]) -> Any:
    """Convert a value and everything within it."""
    value = convert(value)
    if isinstance(value, Mapping):
        return {key: _mapped(inner, convert) for key, inner in value.items()}
    return [_mapped(inner, convert) for inner in value] if isinstance(value, list | tuple) else value


def _saved(value: object) -> object:
    if isinstance(value, Secret):
        return value.to_dict()
    if callable(value):
        return {"type": "function", "name": serialize_callable(value)}
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _restored(value: object) -> object:
    match value:
        case {"type": "env_var"} if isinstance(value, dict):
            return Secret.from_dict(value)
        case {"type": "function", "name": str(name)}:
            return deserialize_callable(name)
    return value
