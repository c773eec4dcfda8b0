"""Knows a file that exists to hold credentials, by its name or by how it begins."""

import re

from loadstone._errors import Skipped
from loadstone._parsers.masking import KEY_MASK, TOKEN_MASK, Masker

_NAME = re.compile(
    r"""id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)? | loadstone\.toml | (?:.*\.)?kubeconfig
    | pgpass\.conf | [._]netrc
    | \.(?:envrc|pgpass|git-credentials|htpasswd|pypirc|npmrc|my\.cnf|s3cfg|boto|dockercfg|vault-token)
    | .*\.env(?:\.(?:local|prod|production|staging|dev|development|test|bak|old))? | \.env[._-].+(?<!\.md)
    | (?:(?:.*[._-])?credentials|client_secret.*|service[_-]?account(?:[_-]?key)?)\.json
    | .*\.(?:p12|pfx|jks|jceks|keystore|ppk|kdbx|keytab|tfstate(?:\.\d+)?(?:\.backup)?)""",
    re.VERBOSE | re.IGNORECASE,
)
_TEMPLATE = re.compile(r"(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|schema)(?:$|[._-])", re.I)
# Such a file counts if it gives a password its value.
_SETTINGS_NAME = re.compile(
    r"(?:.*[._-])?(?:secrets?|credentials?)(?:\.(?:json|ya?ml|toml|ini|cfg|conf|properties))?|.*\.tfvars",
    re.I,
)
_BINARY = re.compile(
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
        r'\{\s*(?:"(?:web|installed)":\s*\{)?[^{}]*"client_secret":\s*"[\w.~-]{20}',
        '"(?:refresh_token|token_uri)"',
    ),
    "a private key": (r'\{\s*(?:"keys":\s*\[\s*\{)?[^{}]*"kty"', r'"d":\s*"[\w-]{40}'),
    "a private key's numbers": (r"(?:\w+ )?Private-Key:|(?:<\?xml.*?>\s*)?<RSAKeyValue>.*<D>",),
    "Docker's logins": (r'\{\s*"auths"', r'"auth":\s*"[\w+/]{8}'),
    "Terraform's state": (r'\{[^{}]*"terraform_version"', '"lineage"'),
    "a kubeconfig": (
        r"(?:[#-].*\n)*+(?:apiVersion: v1|kind: Config|clusters:)\n",
        r"(?m)^contexts:",
        r"\n +(?:client-key-data|token|password): [^\s<$]",
    ),
    "AWS credentials": (r"(?:#.*\n)*+\[[\w .-]+\]\s*\n\w+ *=", r"\naws_secret_access_key *= *[^\s<$]"),
    "a list of access keys": (r"[\w ,]*Access key ID,Secret access key",),
    "a browser's saved passwords": (r'(?:"?(?:name|Title)"?,)?"?(?i:url"?,"?username"?,"?password)',),
}
_AROUND_A_KEY = re.compile(
    rf"{re.escape(KEY_MASK)}|{re.escape(TOKEN_MASK)}|-----BEGIN [A-Z ]+-----[^-]*+-----END [A-Z ]+-----"
    r"|^(?:Bag Attributes|Key Attributes|subject=|issuer=|# created: |# public key: | {4}\w+: ).*",
    re.MULTILINE,
)
_ASSIGNMENTS = re.compile(r"(?:\s*+(?:#.*+|(?:export )?[A-Z][A-Z0-9_]*+=.*+))++\s*")
_PASSWORD = re.compile(
    r"""(?:password|passwd|_pass|secret|token|(?:api|secret|access|private)_?key)["']?[ ]*[=:][ ]*["']?
    (?!your|change|example|replace|todo|none|null|true|false|xxx|\.\.\.)[^\s"'$<{\[%*!][^\s"']{3}""",
    re.VERBOSE | re.IGNORECASE,
)
_LONE_TOKEN = 1000


def secret_by_name(name: str) -> Skipped | None:
    return _secret("a file of credentials") if _NAME.fullmatch(name) and not _TEMPLATE.search(name) else None


def secret_by_content(name: str, head: bytes, text: str) -> Skipped | None:
    """`text` is the decoded head. A document that only quotes a key is not one; its key is masked."""
    if _BINARY.match(head) or text.startswith("PuTTY-User-Key-File-") or _is_only_keys(text):
        return _secret("a private key or a token")
    if _TEMPLATE.search(name):
        return None
    for what, (opening, *keys) in _SHAPES.items():
        if re.match(opening, text) and all(re.search(key, text) for key in keys):
            return _secret(what)
    if (_SETTINGS_NAME.fullmatch(name) or _ASSIGNMENTS.fullmatch(text)) and _PASSWORD.search(text):
        return _secret("settings with a password")
    return None


def _is_only_keys(text: str) -> bool:
    if len(text) > _LONE_TOKEN and "PRIVATE KEY" not in text:
        return False
    masked = Masker().text(text)
    return masked != text and not _AROUND_A_KEY.sub("", masked).strip()


def _secret(what: str) -> Skipped:
    return Skipped("secret", f"It looks like {what}. A file on disk loads if --include names it.")
