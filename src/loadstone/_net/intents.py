"""What a page's request is meant to do, by its method and its words."""

import re
from urllib.parse import unquote_plus

from loadstone import _urls
from loadstone._net.messages import Request

_PLACE_IN_LIST = re.compile(
    r"""(?:page[d_-]?(?:n[ou]\w{0,5}|nr|index)?|offset|skip|start|from|limit|\bp)["']?\s*[=:/]\s*["']?\d"""
    r"""|(?:cursor|after|before|continuation|page_?token)["']?\s*[=:]|(?<!up)load[-_]?more""",
    re.I,
)
_GRAPHQL_QUERY = re.compile(r'"query"\s*:\s*"(?:\s|\\n)*(?:query\b|\{)')
# The words of `markAsRead` and of `mark_as_read`.
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_READING = {"search", "query", "list", "feed", "fetch", "load", "get", "browse", "more", "next"}
_CHANGING = {
    *(
        "mutation",
        "create",
        "add",
        "update",
        "save",
        "delete",
        "remove",
        "mark",
        "seen",
        "progress",
        "dismiss",
    ),
    *("checkout", "buy", "pay", "subscribe", "unsubscribe", "accept", "consent", "vote", "logout", "signout"),
}
_REPORTING = {
    *("analytics", "beacon", "collect", "event", "heartbeat", "insights", "log", "metrics", "ping", "rum"),
    *("stats", "telemetry", "track", "view"),
}


def names_a_place(text: str) -> bool:
    """In a list, as a page's number, an offset or a cursor does."""
    return _PLACE_IN_LIST.search(text) is not None


def only_reads(request: Request) -> bool:
    """Many lists ask for their rows with a POST, but one must show that this is what it does."""
    path = _urls.path(request.url)
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return path.rstrip("/").rpartition("/")[2].lower() not in _CHANGING
    if request.method != "POST":
        return False
    asked = _asked(request)
    if _GRAPHQL_QUERY.search(asked):
        return "mutation" not in asked
    return not _words(asked) & _CHANGING and (names_a_place(asked) or bool(_words(path) & _READING))


def only_tells(request: Request) -> bool:
    """It changes something or reports on the reader, and so no rows depend on it."""
    asked = _asked(request)
    is_named_so = _words(_urls.path(request.url)) & _REPORTING or _words(asked) & _CHANGING
    return bool(is_named_so) and not names_a_place(asked)


def _asked(request: Request) -> str:
    body = (request.body or b"").decode(errors="replace")
    return unquote_plus(f"{request.url.split('/', 3)[3]} {body}")


def _words(text: str) -> set[str]:
    return set(map(str.lower, _WORD.findall(text)))
