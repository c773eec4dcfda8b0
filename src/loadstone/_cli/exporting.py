"""`loadstone export`."""

import functools
import sqlite3
from pathlib import Path

from loadstone._cli.output import check_ending, say
from loadstone._options import names_folder
from loadstone._outputs import write_out
from loadstone._store import corpus, history, ledger, stored_inputs, views
from loadstone._wording import one_line, printable


def export(store: Path, output: str | None) -> int:
    if not names_folder(output):
        check_ending(output)
    with views.reading(store) as db:
        if not history.runs(db):
            say("No sync has finished in this store yet, so it holds no document.")
        if names_folder(output):
            return _write_tree(db, output)
        lines = (ledger.json_line(document.to_dict()) for document in corpus.documents(db))
        return write_out(output, lambda file: file.writelines(lines))


def _write_tree(db: sqlite3.Connection, folder: str) -> int:
    from loadstone._cli.tree import MarkdownTree

    tree = MarkdownTree(folder, lambda path: stored_inputs.has_root(db, printable(path)))
    for root, item in stored_inputs.inputs(db):
        parts = functools.partial(stored_inputs.parts_of, db, item.key)
        tree.write(root, item, parts, has_moved=stored_inputs.has_moved(db, root))
    # A sync has weighed the evidence: what the store lacks is gone, and not down.
    for line in tree.conclude(is_whole=True):
        say(one_line(line))
    return 0
