"""Tokens and session ids in URLs. A request needs them, and nothing that we publish may have them."""

import hashlib
import re
from collections.abc import Callable, Collection
from urllib.parse import quote, unquote

_MASK = "REDACTED"
# Names are compared in lower case, with no punctuation. These say who is asking, and never for what.
_CREDENTIAL = re.compile(
    r"(?:access|api|auth|authenticity|bearer|csrf|id|oauth|personal|private|refresh|security|session|xsrf)token"
    r"|(?:x?api|access|app|auth|secret|subscription)(?:key|secret)|clientsecret|passw(?:or)?d|pwd|jwt|tempauth"
    r"|(?:xamz|xgoog|oauth)(?:signature|credential|securitytoken)|awsaccesskeyid|googleaccessid"
    r"|phpsessid|jsessionid|aspsessionid\w*|aspnetsessionid|cfid|cftoken|oscsid|zenid"
)
_SIGNATURE = re.compile(r"sig|signature|hmac")
# What comes with a signature, and changes with it.
_TERMS = re.compile(r"xamz\w+|xgoog\w+|expires|policy|keypairid|s[eprstv]|spr|sip|srt|sk(?:oid|tid|[etsv])")
# These may also choose the content, and are secret if their value can't be guessed. A list's cursor is not.
_TOKEN = re.compile(
    r"(?!\w*(?:page|next|prev|continuation|cursor|skip|sync))\w*(?:token|secret)|auth(?:orization)?"
)
_SESSION = re.compile(r"sid|sess(?:ion)?(?:id|key)?")
_KEY = re.compile(r"\w*key|code|ticket|s")
_READABLE = re.compile(r"[\d-]{,15}|[a-z_-]{,15}\d{,4}", re.I)
_PLACEHOLDER = re.compile(r"your|example|placeholder|xxxx|\.\.\.|[<{$*…]|%3C|%7B", re.I)
_SHORTEST, _SHORTEST_KEY = 8, 20
_MAX_NESTING = 3
# In Markdown an underscore may be escaped, and in HTML an ampersand is followed by "amp;".
_PARAMETER = re.compile(
    r"""([?&;#])([\w\\.%\[\]-]{1,60}+)=([^\s&;#"'`<>()\[\]|]*[^\s&;#"'`<>()\[\]|.,:!?\\])"""
)
_SESSION_IN_PATH = re.compile(r"/\\?\((?:[SAF]\\?\([\w-]{16,}\\?\))+\\?\)(?=/)")
_LOGIN = re.compile(r"(://[^\s/:@]{0,200}:)([^\s/@]{1,400})(?=@)")


def key_of(url: str, given: Collection[str] = ()) -> str:
    """A URL's name in the ledger and in citations.

    It lacks credentials and the `given` values. Another token may choose the content, and is replaced by
    a hash, so that two such URLs stay two inputs.
    """
    url = _SESSION_IN_PATH.sub("", url) if "/(" in url else url
    if "=" not in url:
        return url
    is_signed = any(name.endswith(("sig", "signature")) for name, _ in _secrets_in(url))

    def published(name: str, value: str) -> str | None:
        if not _is_secret(name, value):
            return None if is_signed and _TERMS.fullmatch(name) else value
        if value in given or _CREDENTIAL.fullmatch(name) or _SIGNATURE.fullmatch(name):
            return None
        return value if _MASK in value else f"{_MASK}-{hashlib.sha256(value.encode()).hexdigest()[:8]}"

    key = _rewritten(url, published)
    return re.sub(r"\?(?=#|$)", "", key.replace("?&", "?")) if key != url else url


def tokens_in(url: str) -> frozenset[str]:
    return frozenset(value for _, value in _secrets_in(url))


def without_tokens(url: str) -> str:
    return key_of(url, tokens_in(url))


def masked_in_message(message: str) -> str:
    """For our own words about a URL, or a library's."""
    return _masked(_LOGIN.sub(rf"\1{_MASK}", message) if "@" in message else message, _is_secret)


def masked_in_text(text: str, given: Collection[str] = ()) -> str:
    """For a document, where a manual's placeholders stay as they are."""
    if "@" in text:
        text = _LOGIN.sub(lambda login: login[1] + _MASK if _is_real(login[2]) else login[0], text)
    return _masked(text, lambda name, value: value in given or (_is_real(value) and _is_secret(name, value)))


def _masked(text: str, is_secret: Callable[[str, str], bool]) -> str:
    text = _SESSION_IN_PATH.sub("", text) if "(S" in text else text
    return _rewritten(
        text, lambda name, value: _MASK if is_secret(name, value) and _MASK not in value else value
    )


def _rewritten(text: str, new_value: Callable[[str, str], str | None], depth: int = 0) -> str:
    """With each parameter's value replaced, or the parameter dropped."""

    def rewritten(parameter: re.Match[str]) -> str:
        mark, name, value = parameter.groups()
        if (new := new_value(_plain(name), value)) is None:
            return "?" if mark == "?" else ""
        if new == value and depth < _MAX_NESTING:  # it may be a URL itself
            inner = _rewritten(unquote(value), new_value, depth + 1)
            new = value if inner == unquote(value) else quote(inner, safe="/:")
        return f"{mark}{name}={new}"

    return _PARAMETER.sub(rewritten, text) if "=" in text else text


def _secrets_in(url: str) -> list[tuple[str, str]]:
    found = ((_plain(name), value) for _, name, value in _PARAMETER.findall(url))
    return [(name, value) for name, value in found if _is_secret(name, value)]


def _plain(name: str) -> str:
    """Of "user[api_key]", "apikey"."""
    return re.sub(r"[\W_]", "", unquote(name).rpartition("[")[2]).lower()


def _is_secret(name: str, value: str) -> bool:
    if _CREDENTIAL.fullmatch(name) or value.startswith(_MASK):
        return True
    if len(value) < _SHORTEST:
        return False
    if _SESSION.fullmatch(name) or _SIGNATURE.fullmatch(name):
        return not (_READABLE.fullmatch(value) or "%28" in value)  # a year, a name or a function's
    if _KEY.fullmatch(name):
        longest = max(re.split(r"[-_./]|%20", value), key=len)  # a slug is made of short words
        is_random = len(longest) >= 12 and not longest.isalpha() and sum(map(str.isdigit, value)) >= 3
        return len(value) >= _SHORTEST_KEY and is_random and "+" not in value
    return bool(_TOKEN.fullmatch(name))


def _is_real(value: str) -> bool:
    """Unlike YOUR_TOKEN, {token}, mypassword or abc123."""
    if len(value) < _SHORTEST or _PLACEHOLDER.search(value):
        return False
    is_long = value.isalpha() and len(value) >= _SHORTEST_KEY and not value.isupper()
    return is_long or any(map(str.isdigit, value))
