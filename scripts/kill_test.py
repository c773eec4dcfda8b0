"""Kill `loadstone sync` at random moments, and check that nothing is lost or duplicated.

    python scripts/kill_test.py [--kills 100] [--seed 1] [--pages 60]

Two stores follow a loopback site and a folder through nights of edits. One is never disturbed. The other's
sync gets SIGKILL up to ten times in a row, and then runs to its end. After every kill its corpus must be
last night's or tonight's; after every night its corpus and its changes file must equal the other's.
"""

import argparse
import hashlib
import json
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import loadstone

WORDS = "harbour lantern orchard granite meadow compass furnace saddle quarry beacon carries follows".split()  # noqa: SIM905
NIGHTS_PER_STORE = 3
KILLS_PER_NIGHT = 10


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        page = self.server.pages.get(self.path)
        body = (page or "").encode()
        tag = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
        unchanged = page and self.headers["If-None-Match"] == tag
        self.send_response(304 if unchanged else 200 if page else 410)
        self.send_header("ETag", tag)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(b"" if unchanged else body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """Its clients are killed on purpose."""


class World:
    """A site and a folder that change every night."""

    def __init__(self, folder, pick, size):
        self.folder, self.pick, self.size = folder, pick, size
        self.server = Server(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        self.sources = [f"http://127.0.0.1:{self.server.server_port}/", str(folder)]
        self.texts = {f"/page{number}": self.prose() for number in range(size)}
        folder.mkdir()
        for number in range(size // 3 + 2):
            (folder / f"note{number}.md").write_text(self.prose())

    def prose(self):
        return " ".join(self.pick.choices(WORDS, k=200))

    def change(self):
        pick = self.pick
        for path in pick.sample(list(self.texts), self.size // 3):
            self.texts[path] = self.prose()
        self.texts[f"/page{pick.getrandbits(40)}"] = self.texts.pop(pick.choice(list(self.texts)))
        links = "".join(f'<a href="{path}">More</a>' for path in self.texts)
        self.server.pages = {path: f"<main><p>{text}</p></main>" for path, text in self.texts.items()}
        self.server.pages["/"] = f"<nav>{links}</nav><main><p>Welcome to all of these pages.</p></main>"
        edited, renamed = pick.sample(sorted(self.folder.glob("*.md")), 2)
        edited.write_text(self.prose())
        renamed.rename(self.folder / f"note{pick.getrandbits(40)}.md")
        rows = (f"item {row},{pick.randrange(2)}\n" for row in range(self.size * 100))
        (self.folder / "stock.csv").write_text("name,count\n" + "".join(rows))


class Follower:
    """A store and its changes file."""

    def __init__(self, folder, sources):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self.store, self.changes = folder / "store", folder / "changes.jsonl"
        self.command = [sys.executable, "-m", "loadstone", "sync", *sources, "--quiet"]
        self.command += ["--store", str(self.store), "--changes", str(self.changes)]

    def sync(self, kill_after=None):
        """Say whether it was killed."""
        with subprocess.Popen(self.command) as process:
            try:
                status = process.wait(kill_after)
            except subprocess.TimeoutExpired:
                process.kill()
                status = process.wait()
        check(status == 0 or (kill_after is not None and status < 0), f"a sync exited with {status}")
        return status != 0

    def corpus(self):
        exists = (self.store / "loadstone.sqlite").exists()
        return [document.to_dict() for document in loadstone.export(self.store)] if exists else []

    def consume(self):
        lines = self.changes.read_text().splitlines()
        self.changes.unlink()
        return [json.loads(line) for line in lines]


def check(condition, fault):
    if not condition:
        sys.exit(f"FAILED: {fault}")


def replayed(corpus, changes):
    held = {document["id"]: document for document in corpus}
    for change in changes:
        if change["op"] == "delete":
            del held[change["id"]]
        else:
            held[change["id"]] = {key: value for key, value in change.items() if key != "op"}
    return held


def play_night(calm, victim, pick, most_kills):
    """Count the kills by whether they came before the night's commit or after."""
    before, started = calm.corpus(), time.monotonic()
    calm.sync()
    seconds, after, kills = time.monotonic() - started, calm.corpus(), Counter()
    while kills.total() < most_kills and victim.sync(kill_after=pick.uniform(0, seconds)):
        corpus = victim.corpus()
        check(corpus in (before, after), "a kill left a corpus that is neither last night's nor tonight's")
        kills["after the commit" if corpus == after else "before the commit"] += 1
    victim.sync()
    check(victim.corpus() == after, "the corpus differs from that of the unbroken run")
    changes = victim.consume()
    check(changes == calm.consume(), "the changes differ from those of the unbroken run")
    check(replayed(before, changes) == {d["id"]: d for d in after}, "the changes do not lead to the corpus")
    return kills


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in [("--kills", 100), ("--seed", 1), ("--pages", 60)]:
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    pick, kills, nights = random.Random(options.seed), Counter(), 0
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder, "docs"), pick, options.pages)
        while kills.total() < options.kills:
            if nights % NIGHTS_PER_STORE == 0:
                calm, victim = (Follower(Path(folder, name), world.sources) for name in ("calm", "victim"))
            world.change()
            kills += play_night(calm, victim, pick, min(KILLS_PER_NIGHT, options.kills - kills.total()))
            nights += 1
    moments = ", ".join(f"{count} {moment}" for moment, count in kills.most_common())
    print(f"{kills.total()} kills in {nights} nights ({moments}): nothing lost, nothing duplicated")


if __name__ == "__main__":
    main()
