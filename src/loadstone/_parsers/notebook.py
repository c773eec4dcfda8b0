"""Jupyter notebooks: their prose, their code and its output, as one Markdown text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from loadstone._model import Part
from loadstone._omissions import words_of
from loadstone._parsers.data_urls import from_base64, without_files, without_pictures
from loadstone._parsers.file import File
from loadstone._parsers.json.values import leaves
from loadstone._parsers.pictures import Pictures
from loadstone._parsers.plain import read_text, without_colours
from loadstone._parsers.versions import Version, said_once
from loadstone._text import fenced, title_of

# Before version 4 of the format, an output had each form under a short name.
_OLD_NAMES = {"text": "text/plain", "html": "text/html", "latex": "text/latex", "markdown": "text/markdown"}
_OLD_NAMES |= {"json": "application/json", "png": "image/png", "jpeg": "image/jpeg", "svg": "image/svg+xml"}
# "<Figure size 640x480 with 1 Axes>" only stands in for a picture, a page or a widget.
_STAND_IN = re.compile(r"<[^\n]*>")
_DATA_FRAME = 'class="dataframe"'


def parse(file: File) -> Iterator[Part]:
    notebook = json.loads(read_text(file))
    about = notebook.get("metadata") or {}
    language_info, kernel = (about.get(name) or {} for name in ("language_info", "kernelspec"))
    language = language_info.get("name") or kernel.get("language") or ""
    # Before version 4 of the format, cells lay in worksheets.
    cells = [cell for sheet in notebook.get("worksheets", [notebook]) for cell in sheet["cells"]]
    writer = _Cells(file, language)
    text = "\n\n".join(block for cell in cells for block in writer.blocks(cell) if block)
    yield Part(text, {"title": about.get("title") or title_of(text)})


class _Cells:
    def __init__(self, file: File, language: str) -> None:
        self._file, self._language, self._pictures = file, language, Pictures(file)

    def blocks(self, cell: dict[str, Any]) -> Iterator[str]:
        source = _text(cell.get("source") or cell.get("input"))
        if cell.get("cell_type") == "markdown":
            yield without_files(source, self._file, self._pictures)
        elif cell.get("cell_type") == "heading":
            yield f"{'#' * min(cell.get('level', 1), 6)} {source}"
        elif source:
            yield fenced(source, self._language if cell.get("cell_type") == "code" else "")
        yield from map(self._picture, (cell.get("attachments") or {}).values())
        for output in cell.get("outputs") or ():
            if "ename" in output:
                yield _listing(_error(output))
            else:
                old = {_OLD_NAMES[name]: value for name, value in output.items() if name in _OLD_NAMES}
                forms = old | (output.get("data") or {})
                yield self._output(forms)
                yield self._picture(forms)

    def _picture(self, forms: dict[str, Any]) -> str:
        """Of one picture's forms, one that can be read."""
        kinds = sorted((kind for kind in forms if kind.startswith("image/")), key=lambda kind: "svg" in kind)
        if not kinds:
            return ""
        stored = _text(forms[kinds[0]])
        return self._pictures.text(
            stored.encode(errors="replace") if "svg" in kinds[0] else from_base64(stored)
        )

    def _output(self, forms: dict[str, Any]) -> str:
        plain = without_pictures(without_colours(_text(forms.get("text/plain"))), self._pictures)
        if len(forms) > 1 and _STAND_IN.fullmatch(plain):
            self._file.omit("placeholders", plain)
            plain = ""
        shown = self._richer_form(forms, plain)
        if shown is None:
            return _listing(plain)
        if _DATA_FRAME in _text(forms.get("text/html")):  # its plain form only has the cells cut shorter
            self._file.omit("repeated", plain)
            return shown.markdown
        return said_once([Version(plain), shown], self._file).markdown

    def _richer_form(self, forms: dict[str, Any], plain: str) -> Version | None:
        """One that says more than the plain text, which may cut a table's cells short."""
        for kind in (kind for kind in forms if kind.endswith("+json")):  # the data of a chart or a widget
            self._file.omit("drawings", " ".join(leaves(forms[kind])))
        if markdown := without_files(_text(forms.get("text/markdown")), self._file, self._pictures):
            version = Version(markdown, markdown)
        elif html := _text(forms.get("text/html")):
            from loadstone._parsers.whole_html import whole_html  # slow to import

            version = whole_html(html, self._file, self._pictures)
        elif latex := _text(forms.get("text/latex")):
            version = Version(fenced(latex, "latex"), latex)
        elif "application/json" in forms:
            written = json.dumps(forms["application/json"], ensure_ascii=False, indent=1)
            version = Version(fenced(written, "json"), written)
        else:
            return None
        if plain and set(words_of(version.text)) <= set(words_of(plain)):
            self._file.omit("repeated", version.text)
            return None
        return version


def _error(output: dict[str, Any]) -> str:
    message = without_colours(f"{output['ename']}: {output.get('evalue', '')}")
    traceback = without_colours("\n".join(output.get("traceback") or ()))
    return traceback if message in traceback else f"{traceback}\n{message}".strip()


def _listing(output: str) -> str:
    return fenced(output, "output") if output else ""


def _text(lines: str | list[str] | None) -> str:
    return "".join(lines or ()).rstrip().lstrip("\n")
