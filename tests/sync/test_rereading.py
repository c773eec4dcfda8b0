"""When a sync must read an input again, though it looks the same."""

import os
import time
from email.message import EmailMessage
from types import SimpleNamespace

from sync.syncing import Nights, write

import loadstone


def test_a_failed_attachment_is_tried_again(tmp_path):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "office@example.org", "Cards"
    mail.set_content("The cards are attached.")
    mail.add_attachment("Ace", filename="deck.cards")
    folder = write(tmp_path / "mail", {"a.eml": mail.as_string()})
    os.utime(folder / "a.eml", (0, 0))
    troubles = ["The licence server is down."]

    def parse(file):
        if troubles:
            raise loadstone.Failed("unreadable", troubles.pop())
        return [loadstone.Part(file.read().decode())]

    nights, key = Nights(tmp_path, folder), f"{folder}/a.eml#deck.cards"
    nights(parsers={".cards": parse})
    assert nights.verdict(key) == ("failed", "unreadable")
    nights(parsers={".cards": parse})
    assert nights.verdict(key) == ("loaded", None)


def test_a_file_that_changes_within_one_tick_of_a_coarse_clock_is_noticed(tmp_path, monkeypatch):
    folder = write(tmp_path / "docs", {"a.note": "Price: 10"})
    # Still to come, so that the file is new however slowly the test runs.
    tick, real = time.time_ns() + 600 * 10**9, os.stat

    def coarse(path, **options):
        status = real(path, **options)
        if not str(path).endswith("a.note"):
            return status
        return SimpleNamespace(st_mode=status.st_mode, st_size=9, st_mtime_ns=tick, st_ctime_ns=tick)

    monkeypatch.setattr(os, "stat", coarse)
    monkeypatch.setattr(os, "lstat", lambda path, **options: coarse(path, follow_symlinks=False, **options))
    nights = Nights(tmp_path, folder)
    nights()
    write(folder, {"a.note": "Price: 12"})
    nights()
    assert [document.text for document in nights.corpus().values()] == ["Price: 12"]
