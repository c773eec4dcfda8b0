"""A parser that leaves text out, and a package that installs it."""

import os
import shutil

import loadstone

NOTES = "The tide turns at noon.\n~ Home About\n# Is this still so, in winter?\n"
COUNTS = {"comments": 6, "page-chrome": 2}


def parse_notes(file):
    """A form feed ends a page. A line that starts with ~ is a menu, and one with # is a comment."""
    for number, page in enumerate(file.read().decode().split("\f")):
        kept = ""
        for line in page.split("\n"):
            if kind := {"~": "page-chrome", "#": "comments"}.get(line[:1]):
                file.omit(kind, line[1:], number, len(kept))
            else:
                kept += f"{line}\n"
        if "broken" in kept:
            raise loadstone.Failed("corrupt", "It is broken.")
        yield loadstone.Part(kept, {"page": number + 1})


PARSERS = {".notes": parse_notes}


def install(folder):
    """The environment in which the command has this parser."""
    (about := folder / "notes-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: notes\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[loadstone.parsers]\nnotes = omitting:parse_notes\n")
    shutil.copy(__file__, folder)
    return os.environ | {"PYTHONPATH": str(folder)}
