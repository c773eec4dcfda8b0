"""Tokens and session ids in URLs. A request needs them, and nothing that we publish may have them."""

import hashlib
import re
from collections.abc import Collection

_MASK = "REDACTED"
# These say who is asking, whatever their value, and never what is asked for.
_CREDENTIAL = re.compile(
    r"(?:access|api|auth|authenticity|bearer|csrf|id|oauth|personal|private|refresh|security|session|xsrf)token"
    r"|(?:x?api|access|app|auth|secret|subscription)(?:key|secret)|clientsecret|passw(?:or)?d|pwd|jwt|tempauth"
    r"|(?:xamz|xgoog|oauth)(?:signature|credential|securitytoken)|awsaccesskeyid|googleaccessid"
    r"|phpsessid|jsessionid|aspsessionid\w*|aspnetsessionid|cfid|cftoken|oscsid|zenid"
)
# These may do either, and are secret if their value is too long to guess. A list's cursor is no secret.
_PERHAPS = re.compile(
    r"(?!\w*(?:page|next|prev|continuation|cursor|skip|sync))\w*(?:token|secret)"
    r"|auth(?:orization)?|sig|signature|hmac|sid|sess(?:ion)?(?:id|key)?"
)
_PERHAPS_IF_RANDOM = re.compile(r"\w*key|code|ticket|s")
_RANDOM = re.compile(r"(?:\D*\d){3}")
_PLACEHOLDER = re.compile(r"your|example|placeholder|xxxx|\.\.\.|[<{$*…]|%3C|%7B", re.I)
_SHORTEST, _SHORTEST_RANDOM = 8, 20
# In Markdown an underscore may be escaped, and in HTML an ampersand is followed by "amp;".
_PARAMETER = re.compile(r"""([?&;#])([\w\\.-]{1,40})=([^\s&;#"'`<>()\[\]|]*[^\s&;#"'`<>()\[\]|.,:!?\\])""")
_LOGIN = re.compile(r"(://[^\s/:@]{0,200}:)([^\s/@]{1,400})(?=@)")


def key_of(url: str, given: Collection[str] = ()) -> str:
    """A URL's name in the ledger and in citations.

    It lacks credentials and the `given` values. A token that may choose the content is replaced by
    a hash, so that two such URLs stay two inputs.
    """
    if "=" not in url:
        return url

    def published(parameter: re.Match[str]) -> str:
        mark, name, value = parameter.groups()
        if value.startswith(_MASK) or not _is_secret(name, value):
            return parameter[0]
        if value in given or _CREDENTIAL.fullmatch(_plain(name)):
            return "?" if mark == "?" else ""
        return f"{mark}{name}={_MASK}-{hashlib.sha256(value.encode()).hexdigest()[:8]}"

    key = _PARAMETER.sub(published, url)
    return re.sub(r"\?(?=#|$)", "", key.replace("?&", "?")) if key != url else url


def tokens_in(url: str) -> frozenset[str]:
    return frozenset(value for _, name, value in _PARAMETER.findall(url) if _is_secret(name, value))


def masked_in_message(message: str) -> str:
    """For our own words about a URL."""

    def masked(parameter: re.Match[str]) -> str:
        mark, name, value = parameter.groups()
        is_secret = _is_secret(name, value) and not value.startswith(_MASK)
        return f"{mark}{name}={_MASK}" if is_secret else parameter[0]

    return _PARAMETER.sub(masked, message) if "=" in message else message


def masked_in_text(text: str, given: Collection[str] = ()) -> str:
    """For a document, where a manual's placeholders stay as they are."""

    def masked(parameter: re.Match[str]) -> str:
        mark, name, value = parameter.groups()
        is_secret = value in given or (_is_real(value) and _is_secret(name, value))
        return f"{mark}{name}={_MASK}" if is_secret else parameter[0]

    if "@" in text:
        text = _LOGIN.sub(lambda login: login[1] + _MASK if _is_real(login[2]) else login[0], text)
    return _PARAMETER.sub(masked, text) if "=" in text else text


def _plain(name: str) -> str:
    return re.sub(r"[\\_.-]", "", name).lower()


def _is_secret(name: str, value: str) -> bool:
    name = _plain(name)
    if _PERHAPS_IF_RANDOM.fullmatch(name) and len(value) >= _SHORTEST_RANDOM and "+" not in value:
        longest = max(re.split(r"[-_./]|%20", value), key=len)  # a slug is made of short words
        if _RANDOM.match(value) and len(longest) >= 12 and not longest.isalpha():
            return True
    return bool(_CREDENTIAL.fullmatch(name) or (len(value) >= _SHORTEST and _PERHAPS.fullmatch(name)))


def _is_real(value: str) -> bool:
    """Unlike YOUR_TOKEN, {token}, mypassword or abc123."""
    if len(value) < _SHORTEST or value.startswith(_MASK) or _PLACEHOLDER.search(value):
        return False
    is_mixed = value.isalpha() and len(value) >= _SHORTEST_RANDOM and not value.isupper()
    return is_mixed or any(map(str.isdigit, value))
