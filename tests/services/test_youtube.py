import threading
import time

import pytest
from fake_youtube import (
    AGE_RESTRICTED,
    BOT_CHECK,
    CONSENT_PAGE,
    PRIVATE,
    UNAVAILABLE,
    WATCH_PAGE,
    timed_text,
    watch_url,
)

import loadstone

ID = "tram_ride-1"
URL = watch_url(ID)


def load(*sources, **options):
    run = loadstone.load(*(sources or [URL]), **options)
    return list(run), list(run.ledger)


def texts(**options):
    return [document.text for document in load(**options)[0]]


def failure(**options):
    documents, (entry,) = load(**options)
    assert (documents, entry.input, entry.outcome) == ([], URL, "failed")
    return entry


def said(text):
    return [(text, 0, 1)]


def test_a_video_gives_a_document_a_window_in_three_requests(youtube):
    youtube.add(ID)
    (first, last), (entry,) = load()
    assert (first.text, last.text) == ("Welcome aboard. Mind the gap.", "Last stop.")
    assert last.metadata == {
        "source": f"{URL}&t=300s",
        "type": "youtube",
        "video_id": ID,
        "title": "A tram ride",
        "authors": "Tram Channel",
        "description": "From end to end.",
        "language": "en",
        "generated": False,
        "start_seconds": 300,
        "start_timestamp": "00:05:00",
    }
    assert (entry.input, entry.outcome, entry.documents, entry.warnings) == (URL, "loaded", 2, [])
    assert [seen.method for seen in youtube.site.seen] == ["GET", "POST", "GET"]


def test_a_video_in_many_spellings_is_one_input(youtube):
    youtube.add(ID)
    documents, ledger = load(f"youtube:{ID}", f"youtu.be/{ID}?t=9", f"youtube:{URL}", URL)
    assert (len(documents), [entry.input for entry in ledger], len(youtube.site.seen)) == (2, [URL], 3)


def test_caption_text_is_plain_and_starts_no_section(youtube):
    youtube.add(ID, [("# 1 fan of\nR&amp;B, <i>déjà</i> 東京", 0, 1), (" \n", 1, 1)])
    (document,), _ = load(by="section")
    assert document.text == "# 1 fan of R&B, déjà 東京"
    assert "section" not in document.metadata


@pytest.mark.parametrize("details", [None, [], {"title": 7, "lengthSeconds": "long", "thumbnail": "x"}])
def test_lacking_details_costs_only_a_warning(youtube, details):
    youtube.add(ID)
    youtube.players[ID]["videoDetails"] = details
    documents, (entry,) = load()
    assert len(documents) == 2 and "title" not in documents[0].metadata
    assert entry.outcome == "loaded" and "title" in entry.warnings[0]


def test_half_an_emoji_in_a_title_is_dropped(youtube):
    youtube.add(ID, title="Trams \ud83d")
    assert load()[0][0].metadata["title"] == "Trams"


@pytest.mark.parametrize(
    ("offered", "options", "expected"),
    [
        (["en:asr", "en"], {}, "en"),
        (["de", "en-US"], {}, "en-US"),
        (["en:asr", "en-GB"], {}, "en-GB"),
        (["en-GB", "en"], {}, "en"),
        (["en", "en-GB"], {"language": "EN_gb"}, "en-GB"),
        (["en"], {"language": "en-US"}, "en"),
        (["en", "de:asr"], {"language": ["de", "en"]}, "de:asr"),
        (["en", "nl"], {"language": "fr, nl,en"}, "nl"),
        (["nl", "en"], {"translate": "de"}, "[de] en"),
        (["ja:asr", "nl"], {"translate": "fr"}, "[fr] nl"),
        (["en", "de"], {"translate": "de"}, "de"),
    ],
)
def test_the_choice_of_track(youtube, offered, options, expected):
    youtube.add(ID, tracks={name: said(name) for name in offered})
    assert texts(**options) == [expected]


def test_a_translation_says_that_it_is_generated(youtube):
    youtube.add(ID)
    metadata = load(translate="de")[0][0].metadata
    assert (metadata["language"], metadata["generated"]) == ("de", True)


@pytest.mark.parametrize("language", ["en", "fi", "zh-Hans"])
def test_when_no_language_fits_those_on_offer_are_listed(youtube, language):
    youtube.add(ID, tracks={name: said(name) for name in ("fil", "zh-Hant", "nl:asr")})
    entry = failure(language=language)
    assert entry.reason == "no-language" and "fil, zh-Hant, nl (generated)" in entry.detail


@pytest.mark.parametrize(("translations", "hint"), [(("de", "fr"), "de, fr"), ((), "--language: en")])
def test_a_translation_that_is_not_offered(youtube, translations, hint):
    youtube.add(ID, translations=translations)
    entry = failure(translate="ja")
    assert entry.reason == "no-translation" and hint in entry.detail


def beneath(text):
    return {"playerErrorMessageRenderer": {"subreason": {"simpleText": text}}}


@pytest.mark.parametrize(
    ("why", "reason"),
    [
        (UNAVAILABLE, "unavailable"),
        (("ERROR", "This video has been removed by the uploader"), "unavailable"),
        (PRIVATE, "private"),
        (("LOGIN_REQUIRED", "Private video"), "private"),
        (AGE_RESTRICTED, "age-restricted"),
        (("LOGIN_REQUIRED", "Sign in to confirm your age"), "age-restricted"),
        (BOT_CHECK, "blocked"),
        (("LOGIN_REQUIRED", "Sign in to confirm you're not a bot"), "blocked"),
        (("UNPLAYABLE", "This content isn’t available, try again later."), "blocked"),
        ((*UNAVAILABLE, beneath("This content isn't available, try again later.")), "blocked"),
        (("LOGIN_REQUIRED", None, {"playerCaptchaViewModel": {}}), "blocked"),
        (("ERROR", "Video unavailable", beneath("This video is private")), "private"),
        (("ERROR", "Video unavailable", beneath("It is no longer available due to a claim")), "unavailable"),
        (("UNPLAYABLE", "Video unavailable", beneath("It is not available in your country")), "unplayable"),
        (("UNPLAYABLE", "Video unavailable"), "unplayable"),
        (("LIVE_STREAM_OFFLINE", None), "unplayable"),
    ],
)
def test_a_refusal_has_its_reason(youtube, why, reason):
    youtube.refuse(ID, why)
    assert failure().reason == reason


def test_a_video_without_captions(youtube):
    youtube.add(ID, tracks={})
    assert failure().reason == "transcripts-disabled"


def test_a_track_that_needs_a_token(youtube):
    youtube.add(ID, tracks={"en:&exp=xpe": said("Hello")})
    assert failure().reason == "token-required"


@pytest.mark.parametrize(
    ("path", "body", "status", "reason"),
    [
        ("/watch", "A page with no key", 200, "bad-answer"),
        ("/watch", '<div class="g-recaptcha">', 200, "blocked"),
        ("/watch", CONSENT_PAGE, 200, "consent-required"),
        ("/youtubei/v1/player", "Forbidden", 200, "bad-answer"),
        ("/youtubei/v1/player", "{}", 200, "bad-answer"),
        ("/youtubei/v1/player", "Forbidden", 403, "http-403"),
        ("/api/timedtext", "", 200, "bad-answer"),
        ("/api/timedtext", timed_text([("When?", "nan", 1)]), 200, "bad-answer"),
        ("/api/timedtext", timed_text([]), 200, "empty-transcript"),
        ("/api/timedtext", "", 500, "http-500"),
    ],
)
def test_a_bad_answer_has_its_reason(youtube, path, body, status, reason):
    youtube.add(ID)
    youtube.site.serve(path, body, status)
    assert failure().reason == reason


def test_the_consent_page_is_passed(youtube):
    youtube.add(ID)
    youtube.site.serve("/m", CONSENT_PAGE)

    def watch(call):
        if call.headers.get("Cookie") == "CONSENT=YES+cb.1":
            call.answer(WATCH_PAGE)
        else:
            call.answer("", 302, {"Location": youtube.site.url("/m")})

    youtube.site.routes["/watch"] = watch
    assert len(texts()) == 2


def test_a_servers_fault_is_retried(youtube):
    youtube.add(ID)
    player = youtube.site.routes["/youtubei/v1/player"]
    faults = [503, 500]
    youtube.site.routes["/youtubei/v1/player"] = lambda call: (
        call.answer("", faults.pop(), {"Retry-After": "0.05"}) if faults else player(call)
    )
    assert len(texts()) == 2


def test_the_limits_on_time_and_size_hold(youtube):
    youtube.add(ID)
    assert failure(max_size=100).reason == "too-large"
    youtube.site.routes["/api/timedtext"] = lambda call: call.stall()
    assert failure(timeout=0.3, retries=0).reason == "timeout"


def test_requests_go_through_the_proxy(youtube, site):
    youtube.add(ID)
    site.routes = {youtube.site.origin + path: route for path, route in youtube.site.routes.items()}
    assert len(texts(proxy=site.origin, user_agent="tester")) == 2
    assert ([seen.headers["User-Agent"] for seen in site.seen], youtube.site.seen) == (["tester"] * 3, [])


def test_closing_a_run_abandons_a_stalled_request(youtube, tmp_path):
    (tmp_path / "note.txt").write_text("A note.")
    youtube.add(ID)
    asked, release = threading.Event(), threading.Event()
    youtube.site.routes["/watch"] = lambda call: (asked.set(), release.wait(30), call.answer(WATCH_PAGE))
    with loadstone.load(tmp_path, URL, timeout="inf") as run:
        next(run)
        assert asked.wait(30)
    release.set()
    time.sleep(0.2)
    assert (run.ledger.get(URL).reason, len(youtube.site.seen)) == ("not-reached", 1)
