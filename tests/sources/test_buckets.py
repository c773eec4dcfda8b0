import gzip
import io
import sys
import threading
import zipfile

import pytest
from runs import run
from s3 import KEY, SECRET, error
from werkzeug import Response

import loadstone
from loadstone._options import Options
from loadstone._sources.registry import source_from

pytestmark = pytest.mark.usefixtures("quick_retries")

ODD_KEYS = [
    *("a//b.md", "/lead.md", "two words.md", "a+b.md", "100%25.md", "c#.md", "why?.md", "*.md", "[x].md"),
    *("up/../x.md", "./here.md", "größe/東京.md", "bell\x07.md", "back\\slash.md", "both", "both/in.md"),
    *("v?versionId=1", "full/", " edge .md "),
]


def load(bucket, path="", **options):
    return run(f"{bucket.url}/{path}", prefix=f"{bucket.url}/", **options)


def notes(count):
    return {f"docs/{number:02}.md": f"Berth {number} is free." for number in range(count)}


def fates(result):
    return {e.input.split("/", 3)[-1]: e.reason for e in result.ledger if e.reason}


def halved(answer):
    whole = (answer := answer()).get_data()
    return Response(iter([whole[: len(whole) // 2]]), headers=answer.headers)


def test_odd_keys_load_with_one_listing_and_one_get_each(bucket):
    bucket.put({f"docs/{key}": f"Text number {number}." for number, key in enumerate(ODD_KEYS)})
    bucket.put(dict.fromkeys(["docs/", "docs/new/", "docs/a_$folder$", "docs/up"], ""))
    bucket.put({"docs-old/a.md": "Stale.", "docs.md": "Beside."})
    result = load(bucket, "docs/")
    assert result.fates == {f"docs/{key}": "loaded" for key in ODD_KEYS}
    texts = {d.metadata["source"].removeprefix(f"{bucket.url}/docs/"): d.text for d in result.documents}
    assert [key for number, key in enumerate(ODD_KEYS) if f"number {number}." not in texts[key]] == []
    assert sorted(bucket.requests) == sorted([("GET", ""), *(("GET", f"docs/{key}") for key in ODD_KEYS)])


def test_a_name_is_a_folder_an_object_or_both(bucket):
    bucket.put(
        {"docs/a.md": "In.", "docs-old/a.md": "Out.", "c#?.md": "One.", "x": "Two.", "x/y.md": "Three."}
    )
    bucket.put({"hollow/": ""})
    names = ["docs", "c#?.md", "x", "doc", "hollow"]
    assert run(
        *(f"{bucket.url}/{name}" for name in names), "s3://absent/a", prefix=f"{bucket.url}/"
    ).fates == {
        **dict.fromkeys(["docs/a.md", "c#?.md", "x", "x/y.md"], "loaded"),
        "doc": "failed: not-found",
        "hollow": "failed: empty",
        "s3://absent/a": "failed: no-bucket",
    }


def test_patterns_archives_citations_and_packed_objects(bucket):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("in.md", "Zipped.")
    bucket.put({"a b.md": "Plain.", "x.zip": packed.getvalue(), "drafts/a.md": "No.", ".git/HEAD": "No."})
    gzipped = {"b.md": gzip.compress(b"Pack") + gzip.compress(b"ed."), "c.md": "Mislabelled."}
    gzipped |= {"bomb.md": gzip.compress(b"a" * 10**7), "torn.md": gzip.compress(b"Torn.")[:-5]}
    bucket.put(gzipped, headers={"Content-Encoding": "gzip"})
    bucket.put({".gitignore": "*.log", "debug.log": "No."})
    bucket.put({"cold.md": "Frozen."}, storage="GLACIER")
    bucket.put({"large.md": "a" * 20_001})
    result = load(bucket, exclude="drafts/", cite_as="https://wiki.example.org/", max_size=20_000)
    assert result.text.split() == ["Plain.", "Packed.", "Mislabelled.", "Zipped."]
    assert result.sources[0] == "https://wiki.example.org/a%20b.md"
    assert fates(result) == {
        ".git": "hidden",
        ".gitignore": "hidden",
        "debug.log": "ignored",
        "drafts": "excluded",
        "x.zip": "container",
        "cold.md": "archived",
        "bomb.md": "too-large",
        "large.md": "too-large",
        "torn.md": "corrupt",
    }
    assert not {"large.md", "drafts/a.md"} & {*bucket.downloads()}


def test_objects_are_fetched_and_sources_listed_side_by_side(bucket):
    bucket.put(notes(12))
    together = threading.Barrier(12, timeout=20)
    bucket.fault = lambda request, key, answer: key and together.wait() and None
    assert len(load(bucket, "docs/", retries=0).documents) == 12
    bucket.fault = lambda request, key, answer: request.method == "HEAD" and together.wait() and None
    assert len(run(*(f"{bucket.url}/{key}" for key in notes(12)), retries=0).documents) == 12


def test_only_changes_are_downloaded_and_no_outage_deletes(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "3")
    bucket.put(notes(8) | {"docs/sub": b"\0\1\2" * 99, "docs/sub/a.md": "Below an object."})

    def night(**options):
        return loadstone.sync(f"{bucket.url}/docs", store=tmp_path, prune=True, grace=0, retries=0, **options)

    def later_pages(fault):
        return lambda request, key, answer: fault(answer) if "continuation-token" in request.args else None

    def rewritten(old, new):
        return lambda request, key, answer: (
            Response(answer().get_data().replace(old, new)) if not key else None
        )

    def first_page_again(request, key, answer, pages=[]):  # noqa: B006
        pages.append(None if pages else answer().get_data())
        return Response(pages[0].replace(b"</NextCont", b"%d</NextCont" % len(pages)))

    assert (night().added, len(bucket.downloads())) == (9, 10)
    released = threading.Event()
    for reason, fault in [
        ("list-cut-short", later_pages(lambda answer: error(500, "InternalError"))),
        ("list-cut-short", later_pages(lambda answer: Response("<html><p>Sign in</p></html>"))),
        ("list-cut-short", later_pages(halved)),
        ("list-cut-short", rewritten(b"NextContinuationToken", b"Other")),
        ("list-cut-short", first_page_again),
        ("bad-answer", rewritten(b"<Key>docs", b"<Key>other")),
        ("http-503", lambda *_: error(503, "SlowDown")),
        ("access-denied", lambda *_: error(403, "SignatureDoesNotMatch")),
        ("no-bucket", lambda *_: error(404, "NoSuchBucket")),
        ("timeout", lambda *_: released.wait(20) and None),
    ]:
        bucket.fault = fault
        result = night(timeout=0.2 if reason == "timeout" else 20)
        assert (fates(result)["docs"], result.removed, result.held) == (reason, 0, [])
    released.set()
    bucket.down()
    assert fates(night())["docs"] == "connection-failed"
    bucket.up()
    assert (night().removed, bucket.downloads()) == (0, [])

    bucket.put(
        {"docs/01.md": "Berth 1 is full.", "docs/02.md": "Berth 2 is full.", "docs/03.md": "Berth 3: no."}
    )
    bucket.put({"docs/04.md": "Berth 4: no."})
    bucket.delete("docs/sub/a.md")
    faults = {"docs/02.md": halved, "docs/03.md": lambda answer: error(404, "NoSuchKey")}
    faults["docs/04.md"] = lambda answer: Response(
        "Welcome to the guest network.", headers={"ETag": '"1"'}, mimetype="text/html"
    )
    bucket.fault = lambda request, key, answer: faults[key](answer) if key in faults else None
    assert {
        "docs/02.md": "cut-short",
        "docs/03.md": "not-found",
        "docs/04.md": "bad-answer",
        "docs/sub/a.md": "deleted",
    }.items() <= fates(night()).items()
    assert bucket.downloads() == ["docs/01.md", "docs/02.md", "docs/03.md", "docs/04.md"]
    texts = [document.text for document in loadstone.export(tmp_path)]
    assert sorted(texts) == [f"Berth {n} is {'full' if n == 1 else 'free'}." for n in range(8)]


def test_an_object_that_is_left_out_does_not_speak_for_the_folder_of_its_name(bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    bucket.put({"0.md": "First.", "a": "", "a/b.md": "On the second page."})
    assert loadstone.sync(bucket.url, store=tmp_path, include="*.md").added == 2
    bucket.fault = lambda request, *_: (
        error(403, "ExpiredToken") if "continuation-token" in request.args else None
    )
    result = loadstone.sync(bucket.url, store=tmp_path, include="*.md")
    assert (fates(result)["a/b.md"], result.removed) == ("not-listed", 0)
    source, kept = result.ledger.failures()
    assert f"{source.input} could not be listed to its end ({source.reason})" in kept.detail


def test_a_folder_whose_rules_are_unread_keeps_its_documents(bucket, tmp_path):
    bucket.put({".gitignore": "*", "a.md": "Above.", "sub/.gitignore": "*.log", "sub/b.md": "Below."})
    assert loadstone.sync(bucket.url, store=tmp_path).added == 2
    bucket.fault = lambda request, key, answer: error(503, "SlowDown") if key == "sub/.gitignore" else None
    result = loadstone.sync(bucket.url, store=tmp_path, retries=0)
    assert (fates(result)["sub/b.md"], result.removed) == ("not-listed", 0)


def test_a_large_subfolder_does_not_hide_what_its_parent_is(bucket, monkeypatch):
    monkeypatch.setattr("loadstone._sources.buckets.source._LOOK_AHEAD", 5)
    bucket.put({f"{folder}/{n}": "x" for folder in ("app/.git", "mail/.Trash/cur") for n in range(5)})
    bucket.put({"app/.gitignore": "private/", "app/private/a.md": "No.", "mail/cur/": ""})
    bucket.put({"mail/.Work/cur/1700000000.M1.host:2,S": "From: a@example.org\n\nHello."})
    result = load(bucket)
    assert (result.fates["app/private"], result.sources) == (
        "skipped: ignored",
        ["mail/.Work#1700000000.M1.host"],
    )


def test_a_download_that_breaks_is_taken_up_unless_the_object_has_changed(bucket):
    text = "".join(f"Line {number} {'goes on ' * 100}\n" for number in range(2800))
    bucket.put({"same.txt": text, "changed.txt": text})
    broken = set()

    def break_once(request, key, answer):
        if key and key not in broken:
            broken.add(key)
            half = halved(answer)
            bucket.put({"changed.txt": text.upper()} if key == "changed.txt" else {})
            return half
        return None

    bucket.fault = break_once
    result = load(bucket)
    assert result.fates == {"changed.txt": "failed: cut-short", "same.txt": "loaded"}
    assert result.text.split() == text.split()


def test_a_server_that_fails_midway_is_not_asked_for_every_object(bucket):
    bucket.put(notes(40))
    bucket.fault = lambda request, key, answer: error(500, "Fault") if len(bucket.requests) > 1 else None
    assert {*fates(load(bucket, "docs/", retries=0, connections=2)).values()} == {"http-500", "host-down"}
    assert len(bucket.downloads()) < 30
    bucket.fault = lambda request, key, answer: error(500, "InternalError") if "" < key < "docs/20" else None
    assert len(load(bucket, "docs/", retries=0, connections=2).documents) == 20


def test_credentials_are_those_of_the_moment_and_are_never_shown(bucket, monkeypatch, tmp_path):
    bucket.put({"a.md": "Open."})
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another")
    assert load(bucket).fates == {bucket.url: "failed: access-denied"}
    assert loadstone.sync(f"s3://{KEY}:{SECRET}@{bucket.name}", store=tmp_path).added == 1
    assert not any(b"up+secret" in file.read_bytes() for file in tmp_path.iterdir() if file.is_file())
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert load(bucket).fates == {bucket.url: "failed: no-credentials"}
    bucket.is_public = True
    bucket.fault = lambda request, key, answer: None if key else error(403, "AccessDenied")
    assert load(bucket, "a.md").text == "Open."
    assert load(bucket, public_only=True).fates == {bucket.url: "failed: private-address"}
    monkeypatch.setenv("AWS_PROFILE", "absent")
    assert "ProfileNotFound" in load(bucket).entry(bucket.url).detail


@pytest.mark.parametrize(
    "url",
    [
        *("s3://", "s3:bucket", "s3://id:hush@", "s3://id:hu@sh/x@bucket", "s3://localhost:9000/hush"),
        *("s3://b/a?X-Amz-Signature=hush", "gs://id:hush@bucket", "az://box@hush.example.org/a"),
    ],
)
def test_a_bad_url_is_refused_and_not_quoted(url):
    with pytest.raises(loadstone.UsageError) as refusal:
        source_from(url, Options())
    assert "hu" not in str(refusal.value)


def test_a_missing_extra_is_named_and_why_needs_none(bucket, monkeypatch, tmp_path):
    bucket.put({"a.md": "Open."})
    loadstone.sync(bucket.url, store=tmp_path)
    monkeypatch.setitem(sys.modules, "s3fs", None)
    monkeypatch.delitem(sys.modules, "loadstone._sources.buckets.s3", raising=False)
    with pytest.raises(loadstone.UsageError, match=r"pip install 'loadstone\[s3\]'"):
        loadstone.load(bucket.url)
    assert "no such file" in loadstone.Store(tmp_path).why(f"{bucket.url}/b.md")
