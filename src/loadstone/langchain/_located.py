"""Loaders whose file is named by a path or a URL."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import unquote, urlsplit

from loadstone import _urls
from loadstone._errors import Problem, UsageError
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.files.source import printable
from loadstone.langchain._base import FileLoader, ledger_name
from loadstone.langchain._requests import as_raised
from loadstone.langchain._workshop import workshop


class LocatedLoader(FileLoader):
    """A URL is downloaded at once, as callers expect the constructor to raise for a bad one."""

    file_path: str

    def __init__(self, file_path: str | os.PathLike[str], options: Options) -> None:
        self.file_path = os.path.expanduser(file_path)
        self.web_path: str | None = None
        self._options = options
        self._content: Path | bytes = Path(self.file_path)
        if os.path.isfile(self.file_path):
            return
        if not (url := _urls.resolve(self.file_path)):
            raise UsageError(f"File path {self.file_path} is not a valid file or url")
        if (login := urlsplit(self.file_path)).username:
            options = options.merge({"auth": unquote(f"{login.username}:{login.password or ''}")})
            self.file_path = url
        self.web_path, self._content = self.file_path, _download(url, options)

    @property
    def source(self) -> str:
        return self.web_path or self.file_path

    @property
    def _input(self) -> str:
        return self.web_path or ledger_name(self.file_path)

    def _file(self) -> File:
        return File(printable(os.path.basename(self.file_path)), self._content, self._options)


def _download(url: str, options: Options) -> bytes:
    try:
        with workshop() as shop:
            response = shop.download(url, options)
    except Problem as problem:
        raise as_raised(url, problem) from problem
    if response.status != 200:
        raise UsageError(f"Check the url of your file; returned status code {response.status}")
    return response.body
