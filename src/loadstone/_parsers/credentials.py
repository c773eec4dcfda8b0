"""Knows a file that exists to hold credentials, by its name, its format or what it sets."""

import re

from loadstone._errors import Skipped
from loadstone._parsers.masking import KEY_MASK, TOKEN_MASK, Masker
from loadstone._parsers.passwords import sets_password
from loadstone._regex import lazy_regex

_NAME = lazy_regex(
    r"""id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)? | loadstone\.toml | (?:.*\.)?kubeconfig
    | pgpass\.conf | [._]netrc
    | \.(?:envrc|pgpass|git-credentials|htpasswd|pypirc|npmrc|my\.cnf|s3cfg|boto|dockercfg|vault-token)
    | .*\.env(?:\.(?:local|prod|production|staging|dev|development|test|bak|old))? | \.env[._-].+(?<!\.md)
    | (?:(?:.*[._-])?credentials|client_secret.*|service[_-]?account(?:[_-]?key)?)\.json
    | .*\.(?:p12|pfx|jks|jceks|keystore|ppk|kdbx|keytab|tfstate(?:\.\d+)?(?:\.backup)?)""",
    re.VERBOSE | re.IGNORECASE,
)
_TEMPLATE = lazy_regex(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|schema)(?:$|[._-])", re.I)
# What a file manager, a browser or an editor adds to the name of a copy.
_COPY = lazy_regex(
    r"^Copy of | ?\(\d+\)|(?: -)? copy(?: \d+)?\b|(?:[.-](?:bak|backup|old|orig|save|\d+)|~){1,3}$", re.I
)
_BINARY = lazy_regex(
    rb"""\xfe\xed\xfe\xed | \xce\xce\xce\xce\0 | \x03\xd9\xa2\x9a  # Java's keystores, KeePass
    | \x30(?:\x82..|\x80)\x02\x01\x03\x30  # PKCS #12
    | \x30(?:\x82..|\x81.|[\x2e-\x7f])\x02\x01(?:\0\x30.\x06|\0\x02\x82|\x01\x04)  # a key in DER
    | (?:\x94.|\x95..)\x04  # OpenPGP's secret key""",
    re.VERBOSE | re.DOTALL,
)
# Programs' own files: how each opens, and what else it has. A schema of one opens otherwise, or lacks values.
_SHAPES = {
    "a service account's key": (r'\{[^{}]*"type":\s*"service_account"', r'"private_key":\s*"[^"]{40}'),
    "an OAuth client's credentials": (
        r'\{\s*+(?:"(?:web|installed)":\s*\{)?[^{}]*"client_secret":\s*"[\w.~-]{20}',
        '"(?:refresh_token|token_uri)"',
    ),
    "a private key": (r'\{\s*+(?:"keys":\s*\[\s*\{)?[^{}]*"kty"', r'"d":\s*"[\w-]{40}'),
    "a private key's numbers": (r"(?:\w+ )?Private-Key:|(?:<\?xml[^>]*+>\s*)?<RSAKeyValue>.*<D>",),
    "Docker's logins": (r'\{\s*"auths"', r'"auth":\s*"[\w+/]{8}'),
    "Terraform's state": (r'\{[^{}]*"terraform_version"', '"lineage"'),
    "a kubeconfig": (
        r"(?:[#-].*\n)*+(?:apiVersion: v1|kind: Config|clusters:)\n",
        r"(?m)^contexts:",
        r"\n +(?:client-key-data|token|password): [^\s<$]",
    ),
    "a Kubernetes Secret": (
        r"(?:[#-].*\n|\n)*+(?:apiVersion|kind): ",
        r"(?m)^kind: Secret$",
        r"\n(?:data|stringData):\n +[\w.-]+: [\"']?[\w+/|]",
    ),
    "AWS credentials": (r"(?:#.*\n)*+\[[\w .-]+\]\s*\n\w+ *=", r"\naws_secret_access_key *= *[^\s<$]"),
    "a .netrc file": (r"(?:#.*\n|\n)*+machine \S+\s+(?:login \S+\s+)?password [^\s<$]\S*(?:\s+login|\n|$)",),
    "a .pgpass file": (
        r"(?:#.*\n|\n)*+(?:[a-z*][\w.-]*|\d+(?:\.\d+){3}):(?:\d{4,5}|\*)(?::[\w*-]+){2}:\S+(?:\n|$)",
    ),
    "a list of password hashes": (r"(?:#.*\n|\n)*+[\w.@-]+:(?:\$(?:apr1|2[aby]|[156y])\$|\{SHA\})",),
}
_ANY_OPENING = lazy_regex("|".join(opening for opening, *_ in _SHAPES.values()))
_AROUND_A_KEY = lazy_regex(
    rf"{re.escape(KEY_MASK)}|{re.escape(TOKEN_MASK)}|-----BEGIN [A-Z ]+-----[^-]*+-----END [A-Z ]+-----"
    r"|^(?:Bag Attributes|Key Attributes|subject=|issuer=|# created: |# public key: | {4}\w+: ).*",
    re.MULTILINE,
)
_LONE_TOKEN = 1000


def secret_by_name(name: str) -> Skipped | None:
    is_secret = any(map(_NAME.fullmatch, (name, _COPY.sub("", name)))) and not _TEMPLATE.search(name)
    return _secret("a file of credentials") if is_secret else None


def secret_by_content(name: str, head: bytes, text: str) -> Skipped | None:
    """`text` is the decoded head. A document that only quotes a key is not one; its key is masked."""
    if _BINARY.match(head) or text.startswith("PuTTY-User-Key-File-") or _is_only_keys(text):
        return _secret("a private key or a token")
    if _TEMPLATE.search(name):
        return None
    for what, (opening, *keys) in _SHAPES.items() if _ANY_OPENING.match(text) else ():
        if re.match(opening, text) and all(re.search(key, text) for key in keys):
            return _secret(what)
    return _secret("a list or settings with a password") if sets_password(_COPY.sub("", name), text) else None


def _is_only_keys(text: str) -> bool:
    if len(text) > _LONE_TOKEN and "PRIVATE KEY" not in text:
        return False
    masked = Masker().text(text)
    return masked != text and not _AROUND_A_KEY.sub("", masked).strip()


def _secret(what: str) -> Skipped:
    return Skipped("secret", f"It looks like {what}. A file on disk loads if --include names it.")
