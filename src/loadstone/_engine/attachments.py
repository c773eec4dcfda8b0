"""Reads the files within a file as if they lay in a folder of its name."""

import dataclasses
import itertools
import os
from collections.abc import Iterator
from pathlib import PurePosixPath

from loadstone._content import Content
from loadstone._errors import Failed, Problem
from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._sources.patterns import Patterns, name_rule
from loadstone._sources.protocol import Executor

_MAX_ATTACHMENT_DEPTH = 8


@dataclasses.dataclass
class Attachments:
    executor: Executor
    options: Options
    patterns: Patterns

    async def read(self, holder: Content, path: str, depth: int = 1) -> None:
        attached, holder.attached = holder.attached, []
        names: dict[str, Iterator[str]] = {}
        for given, data in () if isinstance(holder.problem, Failed) else attached:
            name = next(
                each for each in names.setdefault(given, _names(given)) if each not in holder.attachments
            )
            if problem := self._refusal(path, name, depth):
                content = Content(problem=problem)
            else:
                is_named = self._is_named(path, name)
                file = File(PurePosixPath(given).name, data, self.options, is_named=is_named)
                content = await self.executor.parse(file)
                content.validators = {"named": True} if is_named else {}
                await self.read(content, f"{path}/{name}", depth + 1)
            holder.attachments[name] = content

    def are_current(self, holder: Content, path: str) -> bool:
        """Not if one failed, as it deserves another try, nor if the rules now let in other ones."""
        for name, content in holder.attachments.items():
            problem, refusal = content.problem, self._refusal(path, name, 0)
            was_refused = problem is not None and problem.reason in ("excluded", "hidden", "lock-file")
            if isinstance(problem, Failed) or was_refused != bool(refusal):
                return False
            if not refusal and ("named" in content.validators) != self._is_named(path, name):
                return False
            if not self.are_current(content, f"{path}/{name}"):
                return False
        return True

    def _is_named(self, holder: str, name: str) -> bool:
        return self.patterns.names(f"{holder}/{name}")

    def _refusal(self, holder: str, name: str, depth: int) -> Problem | None:
        if depth > _MAX_ATTACHMENT_DEPTH:
            detail = f"It is attached more than {_MAX_ATTACHMENT_DEPTH} deep. Save it as a file of its own."
            return Failed("too-deep", detail)
        path, patterns = f"{holder}/{name}", self.patterns
        return (
            name_rule(PurePosixPath(name).name, self.options.hidden)
            or patterns.excludes(path)
            or patterns.excludes(f"{holder}#{name}")
            # A file that the user named needs no --include, and nor does what it holds.
            or (None if patterns.leaves_out(holder) else patterns.leaves_out(path))
        )


def _names(name: str) -> Iterator[str]:
    stem, ending = os.path.splitext(name)
    numbered = (f"{stem} ({number}){ending}" for number in itertools.count(2))
    return itertools.chain([name], numbered)
