"""The OpenAPI description behind a Swagger UI or Redoc page, a part an operation."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from loadstone._content import Content
from loadstone._errors import Failed
from loadstone._hashes import hash_of
from loadstone._model import Metadata, Part
from loadstone._parsers.file import File
from loadstone._parsers.run import parse_file

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_DECLARATION = re.compile(rb"""(?:^|[{,]\s*)["']?(?:openapi|swagger)["']?\s*:\s*["']?[23]\.\d""", re.M)
# Schemas refer to each other in cycles, and YAML aliases multiply.
_MAX_DEPTH = 5
_MAX_LINES = 500


def is_openapi(data: bytes) -> bool:
    return _DECLARATION.search(data) is not None


def read_openapi(file: File) -> Content:
    if not is_openapi(file.read()):
        raise Failed("corrupt", "The file that this API page shows is not OpenAPI 2 or 3. Mend it.")
    parts = list(parse_file(file, _parse))
    return Content(parts, text_hash=hash_of([part.text for part in parts]))


def _parse(file: File) -> list[Part]:
    import yaml

    data = file.read()
    try:
        spec = json.loads(data) if data.lstrip().startswith(b"{") else yaml.safe_load(data)
        return list(_Api(spec).parts())
    except (ValueError, yaml.YAMLError, AttributeError, TypeError, RecursionError) as error:
        raise Failed("corrupt", f"The page's OpenAPI file is not valid ({error}). Mend it.") from error


def _scalar(value: object) -> str:
    return "" if value is None or isinstance(value, dict | list) else str(value).strip()


def _paragraphs(*texts: object) -> str:
    return "\n\n".join(filter(None, map(_scalar, texts)))


class _Api:
    def __init__(self, spec: dict[str, Any]) -> None:
        self._spec = spec
        self._title = _scalar((spec.get("info") or {}).get("title")) or "API"

    def parts(self) -> Iterator[Part]:
        yield self._part(self._title, self._overview())
        for path, item in {**(self._spec.get("paths") or {}), **(self._spec.get("webhooks") or {})}.items():
            item = self._follow(item)
            for method in (method for method in item if method in _METHODS):
                yield self._part(
                    f"{method.upper()} {_scalar(path)}", self._operation(item[method] or {}, item)
                )

    def _part(self, heading: str, body: str) -> Part:
        metadata: Metadata = {"type": "openapi", "title": self._title, "section": heading}
        return Part(_paragraphs(f"# {heading}", body), metadata)

    def _overview(self) -> str:
        info = self._spec.get("info") or {}
        schemes = (self._spec.get("components") or {}).get("securitySchemes") or self._spec.get(
            "securityDefinitions"
        )
        notes = [
            *((server.get("url"), server) for server in self._spec.get("servers") or ()),
            *((tag.get("name"), tag) for tag in self._spec.get("tags") or ()),
            *(schemes or {}).items(),
        ]
        lines = "\n".join(self._line(name, described, 0) for name, described in notes)
        version = _scalar(info.get("version"))
        return _paragraphs(
            version and f"Version {version}", info.get("summary"), info.get("description"), lines
        )

    def _operation(self, operation: dict[str, Any], item: dict[str, Any]) -> str:
        parameters = map(
            self._follow, [*(item.get("parameters") or ()), *(operation.get("parameters") or ())]
        )
        groups: dict[str, list[tuple[Any, Any]]] = {
            "Parameters": [(parameter.get("name"), parameter) for parameter in parameters],
            "Request body": [("body", operation["requestBody"])] if "requestBody" in operation else [],
            "Responses": list((operation.get("responses") or {}).items()),
        }
        lists = [_paragraphs(f"**{name}**", self._list(fields)) for name, fields in groups.items() if fields]
        deprecated = "Deprecated." if operation.get("deprecated") else ""
        return _paragraphs(operation.get("summary"), deprecated, operation.get("description"), *lists)

    def _list(self, fields: list[tuple[Any, Any]]) -> str:
        lines: list[str] = []
        stack: list[tuple[Any, Any, tuple[int, ...]]] = [(name, node, ()) for name, node in reversed(fields)]
        while stack and len(lines) < _MAX_LINES:
            name, node, above = stack.pop()
            node = self._follow(node)
            lines.append(self._line(name, node, len(above)))
            if len(above) < _MAX_DEPTH and id(node) not in above:
                stack += [(*field, (*above, id(node))) for field in reversed(self._fields(node).items())]
        return "\n".join(lines) + ("\n- …" if stack else "")

    def _line(self, name: object, node: dict[str, Any], depth: int) -> str:
        facets = self._facets(node)
        described = dict.fromkeys(" ".join(_scalar(facet.get("description")).split()) for facet in facets)
        kind = next(filter(None, (_scalar(facet.get("type")) for facet in facets)), "")
        choices = " | ".join(_scalar(choice) for facet in facets for choice in facet.get("enum") or ())
        traits = [_scalar(node.get("in")), kind, choices, "required" if node.get("required") is True else ""]
        label = f"`{_scalar(name)}`" + (f" ({', '.join(filter(None, traits))})" if any(traits) else "")
        return "  " * depth + "- " + ": ".join(filter(None, [label, " ".join(filter(None, described))]))

    def _fields(self, node: dict[str, Any]) -> dict[str, Any]:
        return {
            name: field
            for facet in self._facets(node)
            for name, field in (facet.get("properties") or {}).items()
        }

    def _facets(self, node: dict[str, Any]) -> list[dict[str, Any]]:
        """A node and the schemas that together describe the same value."""
        facets = [node]
        for facet in facets:
            combined = (schema for word in ("allOf", "oneOf", "anyOf") for schema in facet.get(word) or ())
            for inner in map(
                self._follow,
                [facet.get("schema"), facet.get("items"), *(facet.get("content") or {}).values(), *combined],
            ):
                if inner and len(facets) < 50 and not any(inner is seen for seen in facets):
                    facets.append(inner)
        return facets

    def _follow(self, node: Any) -> dict[str, Any]:
        """What a node refers to within the file. Other files are not fetched."""
        for _ in range(_MAX_DEPTH):
            if isinstance(node, dict) and str(node.get("$ref", "")).startswith("#/"):
                steps, node = unquote(node["$ref"]).split("/")[1:], self._spec
                for step in steps:
                    node = (
                        node.get(step.replace("~1", "/").replace("~0", "~"))
                        if isinstance(node, dict)
                        else None
                    )
        return node if isinstance(node, dict) else {}
