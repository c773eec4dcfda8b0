"""Compares the CPU of today's code with that of another release, which has its own environment."""

import argparse
import statistics
import sys
import tempfile
import time

from measure import measure, serving
from serve import generated_files

FILES, PAGES = 20_000, 5000
# A file that is newer than this is read again, as it could have changed unnoticed.
SETTLING_SECONDS = 3


def nights(python, folder):
    with tempfile.TemporaryDirectory() as store:
        command = (python, "-m", "loadstone", "sync", folder, "--store", store)
        return measure(*command).cpu, measure(*command, repeat=3).cpu


def show(work, theirs, ours):
    theirs, ours = statistics.median(theirs), statistics.median(ours)
    print(f"{work:<44}{theirs:>9.2f}{ours:>9.2f}{ours / theirs:>9.2f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="a Python that has the other release installed")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    # The two take turns, so that a busy moment does not fall on one alone.
    turns = [given.python, sys.executable] * given.rounds
    print(f"{'CPU s':<44}{'other':>9}{'today':>9}{'ratio':>9}")
    for ending in (".md", ".html"):
        with tempfile.TemporaryDirectory() as folder:
            generated_files(folder, FILES, ending)
            time.sleep(SETTLING_SECONDS)
            first, quiet = zip(*(nights(python, folder) for python in turns), strict=True)
        show(f"First sync of {FILES:,} {ending} files", first[::2], first[1::2])
        show("Their quiet night", quiet[::2], quiet[1::2])
    with serving("--pages", PAGES) as (url,):
        crawls = [measure(python, "-m", "loadstone", "load", url).cpu for python in turns]
    show(f"A crawl of {PAGES:,} pages", crawls[::2], crawls[1::2])
