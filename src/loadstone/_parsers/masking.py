"""Masks the private keys and access tokens within a text. Names, prose and placeholders stay."""

import re
import string
from binascii import a2b_base64
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from loadstone._regex import lazy_regex

KEY_MASK, TOKEN_MASK = "(private key masked)", "(access token masked)"

# No dashes are required, as word processors change them.
_LABEL = r"(?:\s+\w+){0,2}?\s+(?:PRIVATE\s+KEY(?:\s+BLOCK)?|Static key V1)"
_DASHES = r"(?:\\?[-–—])"
# How the base64 of OpenSSH's, PKCS #8's, RSA's and elliptic curves' keys begins, for one with no label.
_BARE = (
    r"b3BlbnNzaC1rZXktdjEA|MII[\w+/]{3}IBA(?:DANBgkqhkiG9w0BAQEF|AKC)|MIGHAgEAMBMG|MIG2AgEAMBAG"
    r"|MH[cQ]CAQEEI|MIGkAgEBBD|MIHcAgEBBE|MC4CAQAwBQYDK2V"
)
_OPENING = lazy_regex(rf"BEGIN{_LABEL}(?: ?{_DASHES}++)?|Private-Lines: \d+|(?P<bare>{_BARE})")
_LEADING_DASHES = lazy_regex(rf"{_DASHES}+ ?\Z")
_PIECE = lazy_regex(
    rf"(?P<end>(?:{_DASHES}{{1,5}} ?)?END{_LABEL}(?: ?{_DASHES}{{1,5}})?|Private-MAC: \w+)"
    r"|(?P<other>(?:BEGIN|END)\s[A-Z]{2})"
    r"|\\+[nrt]|(?P<line>(?:[A-Za-z0-9+/=]|\\[+/=]){16,}+)"
)
_PROSE = lazy_regex(r"```|~~~|\b[^\W\d_]{2,} (?:[^\W\d_A-Z]{2,}|\d+)\b(?![+/=])|[^\x00-\u2e7f]{2}")
_NOT_OF_A_KEY = lazy_regex(rf"{_PROSE.pattern}|(?<![\w+/%\\])[A-Za-z][a-z]{{2,}}+\d*+(?![\w+/=%\\])")
_WORDS = lazy_regex(r"(?:[A-Z]?[a-z]++|[/_])++|(?:[a-z\d]*+-){3}[a-z\d-]*+|[\d/]++")
_ELLIPSIS = lazy_regex(r"(?:[\s\[(<]|\\n){0,12}(?:\.\.\.|…)")
# The most characters between two lines of a key, such as a page's footer and the next one's header.
_GAP = 500
_SHORTEST, _FULL_LINE, _LONGEST = 40, 60, 20_000
# Of the lines that PEM, OpenSSH and MIME write.
_WIDTHS = frozenset({64, 70, 76})

# Only formats that their prefix gives away, with what follows it. "@" is a letter, a digit, "-" or "_".
_FORMATS = {
    "gh[pousr]_": "[A-Za-z0-9]{36,}",  # GitHub
    "github_pat_": "@{82}",
    "glpat-": r"@{20,}(?:\.\w{2}\.\w{9}\b)?",  # GitLab
    "xox[abeprs]-": r"(?:\d+-)+@{20,}",  # Slack
    "xapp-": r"\d-\w+-\d+-@{32,}",
    "com/services/T": r"[A-Z0-9]+/B[A-Z0-9]+/([A-Za-z0-9]{24,})",  # its webhooks
    "sk-": r"(?:(?:ant-[a-z]+\d\d|proj|svcacct|admin)-@{48,}|\w{20}T3BlbkFJ\w{20})",  # Anthropic, OpenAI
    "sk_live_": "[A-Za-z0-9]{24,}",  # Stripe
    "rk_live_": "[A-Za-z0-9]{24,}",
    "whsec_": "[A-Za-z0-9]{32,}",
    "npm_": r"[A-Za-z0-9]{36}\b",
    "pypi-AgE": "@{70,}",
    "hf_": r"[A-Za-z]{34}\b",  # Hugging Face
    r"SG\.": r"@{22}\.@{43}",  # SendGrid
    "AIza": r"@{35}(?![\w+/-])",  # Google
    "GOCSPX-": "@{28}",
    "AKIA": r"[A-Z0-9]{16}(?![\w+/])",  # AWS
    "aws_secret_access_key": r"\W{1,6}([A-Za-z0-9+/]{40})(?![\w+/])",
    "AWS_SECRET_ACCESS_KEY": r"\W{1,6}([A-Za-z0-9+/]{40})(?![\w+/])",
    "AccountKey=": "([A-Za-z0-9+/]{86}==)",  # Azure
    "AGE-SECRET-KEY-1": "[A-Z0-9]{58}",
}
# Our Markdown may have escaped an underscore.
_TOKEN = "|".join(map("".join, _FORMATS.items())).replace("_", r"\\?_").replace("@", r"(?:[\w-]|\\[_-])")
# A whole PEM file in base64, as Kubernetes keeps one.
_ENCODED_START = "LS0tLS1CRUdJTi"
_ENCODED = lazy_regex(
    rf"{_ENCODED_START}[A-Za-z0-9+/]{{40,}}+(?:\s++[A-Za-z0-9+/]{{60,}}+)*+"
    r"(?:=++|\s++[A-Za-z0-9+/]*(?:=++|0[Kt])(?![\w+/]))?"  # its last line, which ends in encoded dashes
)
_MADE_UP = lazy_regex(r"EXAMPLE|[Ee]xample|YOUR|[Yy]our|REPLACE|REDACTED|[xX]{6}|1234567|abcdefg|ABCDEFG")

# To be quick, only a text's long runs of such letters are searched, and only for how a secret begins.
_RUN_LETTERS = (string.ascii_letters + string.digits + "+/=_-\\").encode()
_AS_RUNS = bytes(byte in _RUN_LETTERS for byte in range(256))
_RUN = b"\1" * 20
_PREFIX = lazy_regex("|".join([*_FORMATS, _BARE, _ENCODED_START]).replace("_", r"\\?_"))


class Masker:
    """For one input, whose texts it takes in order: a key may go on over pages or rows."""

    def __init__(self) -> None:
        self._masked = Counter[str]()
        # Of a key that has not ended: how much may still come before its next line, and if any was masked.
        self._reach, self._was_masked = 0, False
        # The widths by which a line of it is known, when words come between.
        self._widths: frozenset[int] = frozenset()

    def text(self, text: str) -> str:
        if not (self._reach or _may_hold_secret(text)):
            return text
        text = _ENCODED.sub(self._encoded, "".join(self._without_keys(text)))
        return re.sub(_TOKEN, self._token, text, flags=re.ASCII)

    def metadata(self, metadata: Mapping[str, Any]) -> dict[str, Any]:
        masked = dict(metadata)
        for name, value in metadata.items():
            if isinstance(value, str) and len(value) >= len(_RUN) and _may_hold_secret(value):
                masked[name] = (own := Masker()).text(value)
                self._masked |= own._masked  # not added, as each of an input's parts repeats it
        return masked

    def warnings(self) -> list[str]:
        counts = " and ".join(f"{n} {kind}{'s' * (n > 1)}" for kind, n in self._masked.items())
        return [f"Masked {counts}. The original is unchanged: revoke what is in use."] if counts else []

    def _without_keys(self, text: str) -> Iterator[str]:
        position = 0
        if self._reach and (key := self._key(text, 0, is_opening=False)):
            masked, position = key
            yield masked
        for opening in _OPENING.finditer(text):
            if (start := opening.start()) >= position:
                self._reach, self._was_masked, self._widths = _GAP, False, _WIDTHS
                if key := self._key(text, start if opening["bare"] else opening.end(), is_opening=True):
                    dashes = _LEADING_DASHES.search(text, max(position, start - 11), start)
                    yield text[position : dashes.start() if dashes else start]
                    masked, position = key
                    yield masked
        yield text[position:]

    def _key(self, text: str, start: int, *, is_opening: bool) -> tuple[str, int] | None:
        """If a key's lines follow: what takes their place, and where they end."""
        pieces = self._pieces(text, start, is_opening)
        if not pieces or not (self._was_masked or _is_whole(text, pieces)):
            return None
        self._masked["private key"] += not self._was_masked
        self._was_masked = True
        starts = [start, *(piece.end() for piece in pieces)]
        first, *others = (text[at : piece.start()] for at, piece in zip(starts, pieces, strict=False))
        # What precedes it on a later page is the page's own. Between its lines, only words and fences are.
        before = first if not start or _NOT_OF_A_KEY.search(first) else ""
        return before + KEY_MASK + "".join(filter(_NOT_OF_A_KEY.search, others)), starts[-1]

    def _pieces(self, text: str, start: int, is_opening: bool) -> list[re.Match[str]]:
        """The open key's lines from here on, and its END line. This leaves the reach for the next text."""
        pieces: list[re.Match[str]] = []
        limit, may_end = start + self._reach, text.find("END ", start, start + _LONGEST) >= 0
        for block in _blocks(text, start):
            if (at := block[0].start()) > limit:
                break
            has_begun = self._was_masked or bool(pieces)
            if self._widths and not has_begun and _PROSE.search(text, start, at) and not may_end:
                self._widths = frozenset()
            is_next = is_opening and not _NOT_OF_A_KEY.search(text, start, at)
            lines = [piece for piece in block if piece["line"]]
            if block[-1]["end"] or (lines and self._goes_on(lines, is_next, has_begun)):
                pieces += (piece for piece in block if not piece["other"])
                limit = block[-1].end() + _GAP
            if not block[-1]["line"]:
                limit = 0
        self._reach = max(0, limit - len(text))
        if self._reach and not (self._was_masked or pieces) and _PROSE.search(text, start):
            self._widths = frozenset()
        return pieces

    def _goes_on(self, lines: list[re.Match[str]], is_next: bool, has_begun: bool) -> bool:
        """Whether lines with no END are the key's, and not a checksum, an id or a public key near it."""
        widths = [len(line[0].replace("\\", "")) for line in lines if _stands_as_base64(line)]
        if (
            (is_next and any(len(line[0]) >= _SHORTEST for line in lines))
            or re.match(_BARE, lines[0][0])
            or self._widths.intersection(widths)
            or sum(width in _WIDTHS for width in widths) > 1
        ):
            self._widths = frozenset(width for width in widths if width >= _SHORTEST)
            return True
        if has_begun and len(widths) == 1 and widths[0] < max(self._widths, default=0) and widths[0] % 2 == 0:
            self._widths = frozenset()  # only its last line is shorter
            return True
        return False

    def _encoded(self, found: re.Match[str]) -> str:
        letters = "".join(found[0].split()).rstrip("=")
        is_private = len(letters) > 100 and b"PRIVATE KEY" in a2b_base64(letters[: len(letters) // 4 * 4])
        self._masked.update(["private key"] * is_private)
        return KEY_MASK if is_private else found[0]

    def _token(self, found: re.Match[str]) -> str:
        token = found[found.lastindex or 0]
        if not _is_random(token[-32:]) or _MADE_UP.search(token[-32:]):
            return found[0]
        self._masked["access token"] += 1
        return found[0].replace(token, TOKEN_MASK)


def _may_hold_secret(text: str) -> bool:
    if "PRIVATE" in text or "Private-Lines" in text or "Static key V1" in text:
        return True
    runs, end = text.encode("ascii", "replace").translate(_AS_RUNS) + b"\0", 0
    while (start := runs.find(_RUN, end)) >= 0:
        if _PREFIX.search(text, start - len("SG."), end := runs.find(0, start)):
            return True
    return False


def _blocks(text: str, position: int) -> Iterator[list[re.Match[str]]]:
    """Lines of base64 that have no word between them, as far as the next END or BEGIN line."""
    block: list[re.Match[str]] = []
    limit = position + _GAP
    while near := _PIECE.search(text, position, limit + _FULL_LINE):
        found = _PIECE.match(text, near.start()) or near
        position = found.end()
        if not (found["end"] or found["other"] or (found["line"] and _is_random(found[0]))):
            continue  # an escaped line end or a long word, which is part of the gap
        if block and _NOT_OF_A_KEY.search(text, block[-1].end(), found.start()):
            yield block
            block = []
        block.append(found)
        if not found["line"]:
            break
        limit = position + _GAP
    if block:
        yield block


def _is_whole(text: str, pieces: list[re.Match[str]]) -> bool:
    """Or else it is a placeholder, or a manual's abridged sample."""
    lines = [piece for piece in pieces if piece["line"]]
    body = "".join(line[0] for line in lines)
    is_sample = any(_ELLIPSIS.match(text, line.end()) for line in lines) or _MADE_UP.search(body)
    return len(body) >= (3 * _FULL_LINE if is_sample else _SHORTEST)


def _stands_as_base64(line: re.Match[str]) -> bool:
    """Unlike hex, which has one case, and unlike the rest of a URL or of "sha384-"."""
    is_joined = re.fullmatch(r"\w[-._:?&#@]", line.string[max(0, line.start() - 2) : line.start()])
    return not is_joined and line[0] not in (line[0].lower(), line[0].upper())


def _is_random(run: str) -> bool:
    """Unlike a word, a name in code or a row of one letter."""
    return len(set(run)) > 3 and not _WORDS.fullmatch(run)
