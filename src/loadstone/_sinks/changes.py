"""The changes file: JSON Lines that the consumer reads and then removes."""

import contextlib
import json
import os
from pathlib import Path

from loadstone._errors import UsageError
from loadstone._model import Change
from loadstone._sinks.sink import Sink
from loadstone._store.corpus import Batch
from loadstone._store.ledger import json_line

_LINE_START = b'{"op": '


def changes_of(batch: Batch) -> list[Change]:
    if batch.op == "delete":
        return [Change("delete", document.id) for document in batch.documents]
    return [Change("upsert", document.id, document.text, document.metadata) for document in batch.documents]


class ChangesFile(Sink):
    batch_size = 2000

    def __init__(self, path: str | os.PathLike[str]) -> None:
        super().__init__(Path(path))
        if path == "-" or (self.target.exists() and not self.target.is_file()):
            raise UsageError(f"changes go to a plain file, and {path} is none. --dry-run prints them.")
        # For each id whose delivery was cut off, the file's last line about it.
        self._written: dict[str, bytes] = {}

    def prepare(self, unconfirmed: set[str]) -> None:
        """The file exists after every sync, even one with nothing to say."""
        self.target.open("ab").close()
        if unconfirmed:
            self._recover(unconfirmed)

    def send(self, batch: Batch) -> None:
        lines = ((change.id, json_line(change.to_dict())) for change in changes_of(batch))
        self._append(b"".join(line for id, line in lines if line != self._written.get(id)))

    def _append(self, data: bytes) -> None:
        """All of it or, if the disk fills, none."""
        with self.target.open("ab", buffering=0) as file:
            size, rest = file.tell(), memoryview(data)
            try:
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except BaseException:
                file.truncate(size)
                raise

    def _recover(self, unconfirmed: set[str]) -> None:
        """A kill may have cut the last batch short. Drop its torn line, and note the lines that are whole."""
        with self.target.open("r+b") as file:
            for line in file:
                if line.endswith(b"\n"):
                    with contextlib.suppress(ValueError):  # a line that someone else put there
                        if line.startswith(_LINE_START) and (id := json.loads(line).get("id")) in unconfirmed:
                            self._written[id] = line
                else:
                    file.truncate(file.tell() - len(line))
