"""Archives: each member is an input, whatever holds the archive."""

import base64
import bz2
import gc
import gzip
import lzma
import stat
import struct
import tarfile
import tempfile
import threading
import zipfile
from collections import Counter

import pytest
from archives import message, tarred, zipped
from runs import crawl, load_folder, run, write_files
from sites import html, prose
from sync.syncing import Nights, command

import loadstone
from loadstone._engine.executors.local import LocalExecutor
from loadstone._parsers import spooling
from loadstone._parsers.file import File

FILES = {"guide/a.md": "Lunch is at noon.", "guide/b.txt": "The gate shuts at six.", "c.csv": "x,y\n1,2\n"}
IN_ORDER = ["c.csv", "guide/a.md", "guide/b.txt"]
PACKED = {
    "a.zip": zipped(FILES),
    "bz.zip": zipped(FILES, zipfile.ZIP_BZIP2),
    "lz.zip": zipped(FILES, zipfile.ZIP_LZMA),
    "a.tar": tarred({f"./{name}": text for name, text in FILES.items()}),
    "a.tgz": tarred(FILES, "gz"),
    "a.tar.bz2": tarred(FILES, "bz2"),
    "a.tar.xz": tarred(FILES, "xz"),
    "no-ending": zipped(FILES),
}


def load(tmp_path, name, data, **options):
    write_files(tmp_path, {name: data})
    return run(tmp_path / name, prefix=f"{tmp_path}/{name}", **options)


@pytest.fixture
def parsed(monkeypatch):
    """How often each file has been handed to the executor."""
    names, parse = Counter(), LocalExecutor.parse

    def counting(self, file, *rest):
        names[file.name] += 1
        return parse(self, file, *rest)

    monkeypatch.setattr(LocalExecutor, "parse", counting)
    return names


@pytest.fixture
def nights(tmp_path):
    nights = Nights(tmp_path, tmp_path / "drive")

    def night(files=(), **options):
        write_files(tmp_path / "drive", dict(files))
        result = nights(parsers=None, **options)
        return result.added, result.updated, result.removed

    night.of, night.verdict = nights, lambda key: nights.verdict(f"{tmp_path}/drive/{key}")
    return night


def test_every_kind_gives_what_its_folder_gives(tmp_path):
    plain = load_folder(write_files(tmp_path / "plain", FILES))
    result = load_folder(write_files(tmp_path / "packed", PACKED))
    assert result.sources == [f"{name}#{path}" for name in sorted(PACKED) for path in IN_ORDER]
    assert [each.text for each in result.documents] == [each.text for each in plain.documents] * len(PACKED)
    assert Counter(result.fates.values()) == {"loaded": 3 * len(PACKED), "skipped: container": len(PACKED)}


def test_one_compressed_file_is_one_member(tmp_path):
    table = b"x,y\n1,2\n"
    files = {
        "a.csv.gz": gzip.compress(table),
        "b.csv.bz2": bz2.compress(table),
        "c.csv.xz": lzma.compress(table),
    }
    result = load_folder(
        write_files(tmp_path, files | {"d.csv": gzip.compress(table[:4]) + gzip.compress(table[4:])})
    )
    assert result.sources == ["a.csv.gz#a.csv", "b.csv.bz2#b.csv", "c.csv.xz#c.csv", "d.csv#d.csv"]
    assert {document.text for document in result.documents} == {"x: 1\ny: 2"}


def test_they_nest_in_each_other_in_mail_and_in_a_crawl(site):
    inner = tarred({"note.eml": message("note", "See this.", {"deep.zip": zipped({"a.md": "Found."})})}, "gz")
    site.serve("/", html(prose("/"), links=["/old"]))
    site.serve("/old", status=301, headers={"Location": "/all.zip"})
    site.serve("/all.zip", zipped({"in.tgz": inner}), headers={"Content-Type": "application/zip"})
    result = crawl(site, metadata={"team": "dock"})
    assert result.sources[1:] == ["/all.zip#in.tgz#note.eml", "/all.zip#in.tgz#note.eml#deep.zip#a.md"]
    assert (result.documents[-1].text, result.documents[-1].metadata["team"]) == ("Found.", "dock")


def test_what_stays_out_of_a_folder_stays_out_of_an_archive(tmp_path):
    files = {
        "app/.gitignore": "build/\n",
        "app/build/a.txt": "Built.",
        "app/node_modules/a/b.js": "x",
        "app/prod.env": "A=b",
        "app/read.md": "Kept.",
        "__MACOSX/app/._read.md": b"\0\5",
        "empty/": "",
    }
    result = load(tmp_path, "a.zip", zipped(files))
    assert result.fates == {
        "": "skipped: container",
        "#__MACOSX": "skipped: hidden",
        "#app/.gitignore": "skipped: hidden",
        "#app/build": "skipped: ignored",
        "#app/node_modules": "skipped: installed",
        "#app/prod.env": "skipped: secret",
        "#app/read.md": "loaded",
    }


@pytest.mark.parametrize(
    ("source", "options", "wanted"),
    [
        ("", {"include": "*.md"}, ["guide/a.md"]),
        ("", {"include": "*.zip"}, IN_ORDER),
        ("", {"include": "a.zip/guide/**"}, IN_ORDER[1:]),
        ("", {"include": "a.zip#guide/*.txt"}, ["guide/b.txt"]),
        ("", {"exclude": "guide/"}, ["c.csv"]),
        ("", {"exclude": "a.zip#c.csv"}, IN_ORDER[1:]),
        ("", {"max_pages": 2}, IN_ORDER[:2]),
        ("a.zip", {"include": "*.md"}, ["guide/a.md"]),
        ("a.zip", {"include": "guide/**"}, IN_ORDER[1:]),
        ("a.zip", {"exclude": ["/c.csv", "a.zip/guide/a.md"]}, ["guide/b.txt"]),
    ],
    ids=str,
)
def test_patterns_and_limits_apply_to_members(tmp_path, source, options, wanted):
    write_files(tmp_path, {"a.zip": zipped(FILES)})
    assert run(tmp_path / source, prefix=f"{tmp_path}/a.zip#", **options).sources == wanted


def test_an_archive_that_no_include_can_reach_is_not_opened(tmp_path):
    result = load_folder(
        write_files(tmp_path, {"old/a.zip": "junk", "docs/a.md": "Hi."}), include="docs/*.md"
    )
    assert result.fates["old/a.zip"] == "skipped: excluded"


def test_no_name_leads_out_and_no_link_is_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path / "a/b", {"real.txt": "On the disk."}))
    members = [
        *[
            ("../up.txt", "Up."),
            ("/root.txt", "Root."),
            ("x\\y.txt", "Windows."),
            ("caf\udce9.txt", "Latin."),
        ],
        *[("twice.txt", "Old."), ("twice.txt", "New."), ("pipe", {"type": tarfile.FIFOTYPE})],
        ("hard.txt", {"type": tarfile.LNKTYPE, "linkname": "/root.txt"}),
        ("soft.txt", {"type": tarfile.SYMTYPE, "linkname": "real.txt"}),
    ]
    result = load(tmp_path / "a/b", "a.tar", tarred(members))
    assert dict(zip(result.sources, result.text.split(), strict=True)) == {
        "#caf\\xe9.txt": "Latin.",
        "#hard.txt": "Root.",
        "#root.txt": "Root.",
        "#twice.txt": "New.",
        "#up.txt": "Up.",
        "#x/y.txt": "Windows.",
    }
    reasons = [result.entry(name).reason for name in ("#soft.txt", "#pipe", "#twice (2).txt")]
    assert reasons == ["link", "not-a-document", "replaced"]
    assert sorted(path.name for path in tmp_path.rglob("*.*")) == ["a.tar", "real.txt"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_zips_names_and_links(tmp_path):
    link = zipfile.ZipInfo("link.txt")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    data = zipped(
        [("a.txt", "One."), ("a.txt", "Two."), ("grXXn.txt", "Mac."), ("blY.txt", "DOS."), (link, "a.txt")]
    )
    result = load(tmp_path, "a.zip", data.replace(b"XX", "ü".encode()).replace(b"blY", "blå".encode("cp437")))
    assert result.sources == ["#a (2).txt", "#a.txt", "#blå.txt", "#grün.txt"]
    assert result.fates["#link.txt"] == "skipped: link"


def test_an_endless_path_and_a_key_in_a_tar(tmp_path):
    key = (
        "-----BEGIN OPENSSH PRIVATE KEY-----\n" + "bm90IGEga2V5" * 5 + "\n-----END OPENSSH PRIVATE KEY-----\n"
    )
    result = load(tmp_path, "a.tar", tarred({"deploy": key, "a/" * 20_000 + "b.txt": "Deep."}))
    assert (result.text, result.fates["#deploy"]) == ("Deep.", "skipped: secret")


def with_field(data, name, offset, value):
    """Sets a field of a member's entry in a zip's directory."""
    at = data.rindex(name.encode()) - 46 + offset
    return data[:at] + value + data[at + len(value) :]


def test_a_bad_member_fails_alone(tmp_path):
    names = ["crc.txt", "locked.txt", "deflate64.txt", "huge.txt", "short.txt"]
    data = zipped({**dict.fromkeys(names, "Some text."), "bad.docx": "None.", "good.txt": "Fine."})
    fields = [(16, b"1234"), (8, b"\1"), (10, b"\x09"), (24, struct.pack("<I", 3 * 10**9)), (24, b"\xff")]
    for name, field in zip(names, fields, strict=True):
        data = with_field(data, name, *field)
    result = load(tmp_path, "a.zip", data)
    assert result.text == "Fine."
    reasons = [result.entry(f"#{name}").reason for name in [*names, "bad.docx"]]
    assert reasons == ["corrupt", "encrypted", "unsupported-type", "too-large", "corrupt", "corrupt"]


LONG = {f"{number}.txt": " ".join(str(n * n * (number + 3)) for n in range(300)) for number in range(3)}
TAR, TGZ = tarred(LONG), tarred(LONG, "gz")
SECOND = TAR.index(b"1.txt")


@pytest.mark.parametrize(
    ("name", "data", "loaded"),
    [
        ("a.tar", TAR[:SECOND], ["#0.txt"]),
        ("a.tar", TAR[: SECOND + 900], ["#0.txt"]),
        ("a.tar", TAR.replace(b"1.txt", b"1.tXt"), ["#0.txt", "#2.txt"]),
        ("a.tgz", TGZ[: len(TGZ) // 2], ["#0.txt"]),
        ("a.tgz", TGZ[:-8] + bytes(8), []),
        ("a.txt.gz", gzip.compress(TAR[512:1500])[:-20], []),
        ("a.zip", zipped(LONG)[:-30], []),
        ("a.zip", b"<html><body>Service unavailable</body></html>", []),
    ],
    ids=[
        "between members",
        "in a member",
        "a header",
        "a stream",
        "its checksum",
        "one file",
        "zip",
        "a notice",
    ],
)
def test_damage_is_reported_and_costs_no_stored_text(nights, tmp_path, name, data, loaded):
    result = load(tmp_path / "alone", name, data)
    assert (result.sources, result.fates[""]) == (loaded, "failed: corrupt")
    nights({name: zipped(LONG) if name == "a.zip" else TAR, "other.md": "Still here."})
    assert [nights({name: data}) for _ in range(2)] == [(0, 0, 0)] * 2


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth else {"a.txt": "Deep."})


@pytest.mark.parametrize(
    ("name", "data", "options", "refused"),
    [
        ("a.zip", zipped(LONG), {"max_unpacked": 3000}, {"": "too-large"}),
        ("a.zip", zipped(LONG), {"max_members": 2}, {"": "too-large"}),
        ("a.tgz", TGZ, {"max_members": 2}, {"": "too-large"}),
        ("a.gz", gzip.compress(bytes(10**7)), {"max_unpacked": "1MB"}, {"": "too-large"}),
        ("a.zip", zipped({"a.md": "A.", "b.zip": zipped(LONG)}), {"max_members": 4}, {"#b.zip": "too-large"}),
        ("a.zip", nested(8), {}, {"#in.zip" * 8 + "#a.txt": "too-deep"}),
        ("a.zip", nested(7), {}, {}),
        ("a.zip", zipped(LONG), {"max_members": 3}, {}),
    ],
    ids=["size", "count", "a tar's count", "a stream", "with those within", "depth", "deepest", "most"],
)
def test_limits(tmp_path, name, data, options, refused):
    result = load(tmp_path, name, data, **options)
    assert {key: fate[8:] for key, fate in result.fates.items() if fate.startswith("failed")} == refused


@pytest.mark.own_processes
def test_many_bombs_cost_no_more_than_two(tmp_path, parsed, monkeypatch):
    monkeypatch.setattr("loadstone._engine.executors.local.cores", lambda: 1)
    bombs = dict.fromkeys((f"{n:03}.gz" for n in range(200)), gzip.compress(bytes(10**6 + 1)))
    result = load(tmp_path, "a.zip", zipped({**bombs, "z.md": "Fine."}), max_unpacked="1MB")
    assert (result.text, Counter(result.fates.values())["failed: too-large"]) == ("Fine.", 200)
    assert sum(parsed.values()) < 40


def test_a_stream_pays_for_all_that_it_unpacks_to(tmp_path):
    blanks = {f"{n}.tgz": gzip.compress(bytes(1200 * 512)) for n in range(2)}
    fates = load(tmp_path, "a.zip", zipped(blanks), max_unpacked="1MB").fates
    assert sorted(fates[f"#{name}"] for name in blanks) == ["failed: too-large", "skipped: empty"]


def test_a_wrong_password_that_passes_the_headers_check_is_not_taken(tmp_path):
    # By `zip -P right`. The header's check lets "377" through too.
    data = base64.b64decode(
        "UEsDBAoACQAAACRxn13ToXHnGAAAAAwAAAAFAAAAYS50eHTXcBDEjmsEsgx76aPpNnpaG6Mvmd2uTgRQSwcI06Fx5xgAAAAM"
        "AAAAUEsBAh4DCgAJAAAAJHGfXdOhcecYAAAADAAAAAUAAAAAAAAAAQAAAKSBAAAAAGEudHh0UEsFBgAAAAABAAEAMwAAAEsA"
        "AAAAAA=="
    )
    assert load(tmp_path, "a.zip", data, password=["377", "right"]).text == "Shut at six."
    assert load(tmp_path, "a.zip", data, password="377").fates["#a.txt"] == "failed: encrypted"


def test_an_incremental_backup_has_its_own_paths(tmp_path):
    folder, file = tarfile.TarInfo("s/"), tarfile.TarInfo("s/a.md")
    folder.type, file.size, data = b"D", 2, b""
    for info in (folder, file):
        header = bytearray(info.tobuf(tarfile.GNU_FORMAT))
        header[148:156], header[345:356] = b" " * 8, b"15315457723"
        header[148:155] = b"%06o\0" % sum(header)
        data += header
    fates = load(tmp_path, "a.tar", data + b"Hi".ljust(2048, b"\0")).fates
    assert fates == {"": "skipped: container", "#s/a.md": "loaded"}


def test_a_zip_that_counts_too_many_is_not_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    data = zipped(FILES)
    at = data.index(b"PK\6\6") + 32
    assert load(tmp_path, "a.zip", data).sources
    assert load(tmp_path, "a.zip", data[:at] + b"\0\0\1\1" + data[at + 4 :]).fates == {
        "": "failed: too-large"
    }


def test_large_members_pass_through_the_disk_and_leave_nothing(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    write_files(tmp_path / "temp", {"loadstone-spool-killed": "Left behind."})
    text = "A line of a long log.\n" * 120_000
    result = load(tmp_path, "a.tgz", tarred({"a.log": text, "b.mp4": b"\0\0\0\x20ftyp" + bytes(10**6)}, "gz"))
    assert (result.text.strip(), result.fates["#b.mp4"]) == (text.strip(), "skipped: not-a-document")
    assert list((tmp_path / "temp").iterdir()) == []


def test_a_temporary_file_in_use_is_not_swept(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    spooling.spool(file := File("a", b""), iter([bytes(3 << 20)]), threading.Event())
    spooling._sweep.__wrapped__(tmp_path)
    assert file.size() == 3 << 20


def test_an_archive_that_is_not_wanted_is_closed_at_once(tmp_path, monkeypatch):
    data, streams, open = zipped({"in.zip": zipped(FILES), ".hidden": "Not read."}), [], File.open
    monkeypatch.setattr(File, "open", lambda file: streams.append(stream := open(file)) or stream)
    write_files(tmp_path, {f"{n}.zip": data for n in range(3)})
    gc.disable()
    try:
        assert len(load_folder(tmp_path, skip_copies=True).documents) == 3
        assert [stream for stream in streams if not stream.closed] == []
    finally:
        gc.enable()


def test_a_run_that_stops_within_an_archive_says_so(tmp_path):
    write_files(tmp_path, {"a.zip": zipped({f"{n:03}.txt": f"Note {n}" for n in range(300)})})
    with loadstone.load(tmp_path) as loading:
        assert next(loading).text == "Note 0"
    assert loading.ledger.get(tmp_path / "a.zip").reason == "not-reached"
    assert len(loading.ledger) < 100


def test_a_changed_member_changes_only_its_own_documents(nights, parsed):
    inner = zipped({"deep.md": "Deep."})
    assert nights({"a.zip": zipped({**FILES, "in.zip": inner, "bad.docx": "None."})}) == (4, 0, 0)
    parsed.clear()
    assert nights({"a.zip": zipped({**FILES, "in.zip": inner, "bad.docx": "None.", "c.csv": "x\n3\n"})}) == (
        1,
        0,
        1,
    )
    assert (parsed, nights.verdict("a.zip#bad.docx")) == ({"a.zip": 1, "c.csv": 1}, ("failed", "corrupt"))
    assert nights({"a.zip": zipped({"guide/a.md": FILES["guide/a.md"], "c.csv": "x\n3\n"})}) == (0, 0, 2)
    assert nights.verdict("a.zip#in.zip#deep.md") == ("missing", "deleted")


def test_a_member_that_could_not_be_unpacked_is_tried_in_the_next_copy(nights, parsed):
    data = zipped(FILES)
    assert nights({"a.zip": with_field(data, "c.csv", 8, b"\1")}) == (2, 0, 0)
    assert (nights(), parsed["c.csv"]) == ((0, 0, 0), 1)
    assert nights({"a.zip": data}) == (1, 0, 0)


def test_new_patterns_open_an_unchanged_archive_again(nights):
    files = {"a.zip": zipped({"in.zip": zipped(FILES), "d.md": "Outer."})}
    assert nights(files, exclude="guide/") == (2, 0, 0)
    assert nights() == (2, 0, 0)
    assert nights(exclude="guide/") == (0, 0, 2)
    assert nights.verdict("a.zip#in.zip#guide/a.md") == ("skipped", "excluded")


def test_members_go_with_their_archive_but_not_with_an_outage(nights, tmp_path):
    drive = tmp_path / "drive"
    nights({"a.zip": zipped({"in.zip": zipped({"a.md": "Deep."})}), "b.md": "Bee.", "c.md": "Sea."})
    drive.rename(tmp_path / "away")
    assert (nights(), nights.verdict("a.zip#in.zip#a.md")) == ((0, 0, 0), ("failed", "not-listed"))
    (tmp_path / "away").rename(drive)
    assert (nights({"a.zip": b""}), nights.verdict("a.zip#in.zip#a.md")) == (
        (0, 0, 0),
        ("failed", "collapsed"),
    )
    (drive / "a.zip").unlink()
    assert (nights(), nights.verdict("a.zip")) == ((0, 0, 1), ("missing", "deleted"))


def test_a_member_that_collapses_keeps_its_text(nights):
    nights({"a.zip": zipped(LONG)})
    assert nights({"a.zip": zipped(LONG | {"1.txt": "Export failed."})}) == (0, 0, 0)
    assert nights.verdict("a.zip#1.txt") == ("failed", "collapsed")


def test_why_speaks_of_members(nights, tmp_path):
    nights({"a.zip": zipped(FILES)}, exclude="guide/")
    why = loadstone.Store(nights.of.store).why
    assert "1 in the store" in why(f"{tmp_path}/drive/a.zip#c.csv")
    assert "excluded: It lies behind" in why(f"{tmp_path}/drive/a.zip#guide/a.md")
    assert "held no such file" in why(f"{tmp_path}/drive/a.zip#other.md")


def test_a_crawl_asks_for_an_unchanged_archive_only_with_its_etag(site, tmp_path, parsed):
    site.serve_with_etag("/", html(prose("/"), links=["/a.zip"]))
    site.serve_with_etag("/a.zip", zipped(FILES))
    night = Nights(tmp_path, site.url("/"))
    assert night(parsers=None).added == 4
    parsed.clear()
    assert (night(parsers=None).ledger.counts(), parsed) == ({"unchanged": 4, "skipped": 1}, {})
    site.serve("/a.zip", status=503)
    assert (night(parsers=None).removed, night.verdict(site.url("/a.zip#c.csv"))) == (
        0,
        ("failed", "http-503"),
    )


def test_members_outlast_a_temporary_redirect_unless_it_leads_to_their_text(site, tmp_path):
    site.page("/", "/a.zip", "/soon")
    site.page("/soon")
    site.serve("/a.zip", zipped(FILES))
    site.serve("/mirror.zip", zipped(FILES))
    night = Nights(tmp_path, site.url("/"))
    night(parsers=None)
    for target, changes in ("/soon", (0, 0)), ("/mirror.zip", (3, 3)):
        site.redirect("/a.zip", target, 302)
        result = night(parsers=None)
        assert (result.added, result.removed, result.held) == (*changes, [])


def test_the_members_of_a_copy_go_when_copies_are_skipped(nights):
    assert nights({"a.zip": zipped(LONG), "b.zip": zipped(LONG)}) == (6, 0, 0)
    assert (nights(skip_copies=True), nights.verdict("b.zip#0.txt")) == (
        (0, 0, 3),
        ("duplicate", "same-text"),
    )
    assert nights(skip_copies=True, exclude="a.zip/0.txt") == (1, 0, 1)


def test_copies_are_named_and_one_of_each_can_be_loaded(tmp_path):
    files = {
        "a/rules.md": "No dogs.",
        "b/rules.md": "No dogs.",
        "c.zip": zipped({"r.md": "No dogs."}),
        "d.md": "Own.",
    }
    write_files(tmp_path, files)
    done = command("load", tmp_path, "--report", tmp_path / "report.html")
    names = [f"{tmp_path}/{name}" for name in ("a/rules.md", "b/rules.md", "c.zip#r.md")]
    assert "Loaded 2 files identical" in done.stderr and f"3 times: {', '.join(names)}" in done.stderr
    assert names[1] in (tmp_path / "report.html").read_text().partition("Identical files")[2][:1000]
    result = load_folder(tmp_path, skip_copies=True, exclude="*.html")
    assert (result.sources, result.fates["c.zip#r.md"]) == (["a/rules.md", "d.md"], "duplicate: same-text")
    tenants = [{"from": tmp_path / name, "metadata": {"tenant": name}} for name in "ab"]
    assert len(run(*tenants, skip_copies=True).documents) == 2


def test_a_copy_takes_the_place_of_a_deleted_original(nights, tmp_path):
    assert nights({"a.md": "No dogs.", "b.md": "No dogs.", "c.md": "Own."}, skip_copies=True) == (2, 0, 0)
    (tmp_path / "drive/a.md").unlink()
    assert nights(skip_copies=True) == (1, 0, 1)
