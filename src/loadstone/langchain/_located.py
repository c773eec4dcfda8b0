"""Loaders whose file is named by a path or a URL, and the simplest of them, Docx2txtLoader."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from langchain_core.documents import Document

from loadstone import File, _urls
from loadstone._engine.session import Session
from loadstone._errors import Failed, Problem, UsageError
from loadstone._options import Options
from loadstone._parsers.as_is import docx_text
from loadstone._tokens import key_of
from loadstone._wording import printable
from loadstone.langchain._base import NETWORK, FileLoader, ledger_name, with_keywords
from loadstone.langchain._requests import as_raised, with_netrc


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
        return key_of(self.web_path) if self.web_path else self.file_path

    @property
    def _input(self) -> str:
        return self.source if self.web_path else ledger_name(self.file_path)

    @property
    def _name(self) -> str:
        return printable(os.path.basename(self.file_path))


class Docx2txtLoader(LocatedLoader):
    """A DOCX file's plain text, with its page headers and footers, as one document with a `source`.

    `file_path` may be a URL. Other keywords are `hidden_text`, `max_unpacked` and loadstone's options for the
    network, such as `timeout`, `retries`, `auth` and `max_size`.
    """

    def __init__(self, file_path: str | os.PathLike[str], **options: Any) -> None:
        allowed = (*NETWORK, "max_unpacked", "hidden_text")
        super().__init__(file_path, with_keywords(Options(retries=0), options, allowed))
        self.original_file_path = self.web_path or str(file_path)

    def _read(self, warnings: list[str]) -> Iterator[Document]:
        try:
            text = docx_text(File(self._name, self._content, self._options, warnings=warnings))
        except Failed as problem:
            raise Failed(problem.reason, f"{self.source}: {problem.detail}") from problem.__cause__
        yield Document(text, metadata={"source": self.source if self.web_path else self.original_file_path})


def _download(url: str, options: Options) -> bytes:
    try:
        with Session.borrowed() as session:
            response = session.download(url, with_netrc(options, url))
    except Problem as problem:
        raise as_raised(url, problem) from problem
    if response.status != 200:
        raise UsageError(f"Check the url of your file; returned status code {response.status}")
    return response.body
