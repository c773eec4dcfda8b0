"""Tells settings and lists that hold a password from documents that speak of one."""

import csv
import re
from contextlib import suppress

from loadstone._regex import lazy_regex

# How the name of a setting or a column ends. Those of the last line have other uses too.
_NAME = r"""(?:(?P<password>pass(?:word|wd|phrase) | (?<![a-z])pwd | (?-i:_PASS))
    | secret(?:_key_base)? | (?:api|secret|access|private|preshared|auth|refresh)[ _-]?(?:key|token)
    | (?P<vague>(?<!page)(?<!page_)(?<!next)(?<!next_)(?P<token>token) | (?<![a-z])pass | (?-i:_KEY)))"""
_SETTING = lazy_regex(
    rf"""{_NAME}["']?[ \t]*+[=:][ \t]*+
    (?:(?P<quote>["'])(?P<quoted>[!-~]{{4,2000}}?)(?P=quote)
      | (?P<bare>[!-~]{{4,2000}}+)(?=[ \t]*+(?:\#|$)))""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
_COLUMN = lazy_regex(rf"(?:[^\W_]++[ _-]){{0,2}}{_NAME}", re.VERBOSE | re.IGNORECASE)
_IN_URL = lazy_regex(r"://[\w.%-]*+:([^\s/@]{4,200}+)@")
_PLACEHOLDER = lazy_regex(
    r"""[$<{\[%*"'] | \.\.\. | [.~]*/[a-z]+/ | \w+://  # a variable, a blank, a path
    | [\w.]+[(\[] | [a-z_]+(?:\.[a-z_]+)+,?$  # code
    | (?i:your|change|example|replace|todo|xxx|abcd)
    | (?i:none|null|true|false|string|required|optional|redacted|pass(?:word)?)\W*$""",
    re.VERBOSE,
)
_LABEL = lazy_regex(r"[A-Z][a-z]+:?")
# Letters and digits in one run, unlike "tls-cert-2024".
_RANDOM = lazy_regex(r"(?<![^\W_])(?=[A-Za-z]*+\d)(?=\d*+[A-Za-z])(?!0x)[^\W_]{8,}")

_COMMENT = lazy_regex(r"^[ \t]*+(?:[#;]|//).*", re.MULTILINE)
# A line of an env file, an INI file or a script that only sets variables.
_ASSIGNMENT = lazy_regex(r"(?:export |set |\$env:)?[\w.-]++ *+=.*|\[.*\]|set [-+].*|@echo off|[\w-]++")
# One of YAML or JSON.
_FIELD = lazy_regex(r"""(?:- )?(?:[][{}"'].*|[\w./-]++:(?: .*)?)|- \S++|---""")
_SENTENCE = lazy_regex(r"(?:\b[^\W\d_]++,? ){5}|[^\x00-\u2e7f]{12}")
_TELLING_NAME = lazy_regex(
    r"(?:.*[ ._-])?(?:secret|credential|cred|password|passwd|login(?=s)|token|(?:api)?key|env|tfvar)s?"
    r"(?:(?:[ ._-].*)?\.(?:json|ya?ml|toml|ini|cfg|conf|properties|txt|md)|[ _-]\w+)?",
    re.IGNORECASE,
)
# In such a file a password needs no label.
_LIST_NAME = lazy_regex(r"(?:passwords|secrets)\.(?!md)", re.IGNORECASE)
# Characters. Longer YAML or JSON is data or a specification, with a sample or two.
_SMALL = 4000
_ROWS = 20


def sets_password(name: str, text: str) -> bool:
    """The more a file's name or lines look like settings, the less its password must look like one."""
    if _has_password_column(text):
        return True
    is_telling = _TELLING_NAME.fullmatch(name)
    if not (is_telling or _opens_as_settings(text)):
        return False
    text = _COMMENT.sub("", text)
    lines = list(filter(None, map(str.strip, text.split("\n"))))
    if is_telling:
        if len(lines) == 1 and re.fullmatch(r"[\w+/.!-]{16,}=*", lines[0]) and _RANDOM.search(lines[0]):
            return True
        prose = sum(len(line) for line in lines if _SENTENCE.search(line))
        is_list = not prose and _LIST_NAME.match(name)
        if is_list and any(run not in (run.lower(), run.upper()) for run in _RANDOM.findall(text)):
            return True
        if 2 * prose < len(text):
            return _has_password(text, is_likely=True)
    if all(map(_ASSIGNMENT.fullmatch, lines)) and not text.lstrip().startswith(("[{", '["')):
        return _has_password(text, is_likely=True)
    is_settings = len(text) < _SMALL and all(map(_FIELD.fullmatch, lines)) and not _SENTENCE.search(text)
    return is_settings and _has_password(text, is_likely=False)


def _opens_as_settings(text: str) -> bool:
    """Few texts do, and the others need not be read further."""
    first = next((line.strip() for line in text.split("\n") if line.strip() and not _COMMENT.match(line)), "")
    return bool(_ASSIGNMENT.fullmatch(first) or _FIELD.fullmatch(first))


def _has_password(text: str, *, is_likely: bool) -> bool:
    in_urls = (value for value in _IN_URL.findall(text) if not _PLACEHOLDER.match(value))
    return any(is_likely or not value.isalpha() for value in in_urls) or any(
        _is_password(found, found["quoted"] or found["bare"], is_likely) for found in _SETTING.finditer(text)
    )


def _is_password(name: re.Match[str], value: str, is_likely: bool) -> bool:
    if len(value) < 4 or " " in value or _PLACEHOLDER.match(value):
        return False
    if _LABEL.fullmatch(value) and not name[0].partition("=")[0].isupper():  # as in a file of translations
        return False
    if name["password"]:
        return is_likely or not (value.isalpha() or re.fullmatch(r"[\d.,%-]+", value))
    is_plain = value.isdigit() or (name["vague"] and not (name["token"] and "-" in value))
    return bool(_RANDOM.search(value)) or (is_likely and not is_plain)


def _has_password_column(text: str) -> bool:
    """As a password manager or a cloud's console exports it."""
    lines = text.split("\n", _ROWS)[:_ROWS]
    with suppress(csv.Error, ValueError):
        reader = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
        names = list(map(_COLUMN.fullmatch, next(reader)))
        rows = [row for row in reader if len(row) == len(names) > 1] if any(names) else []
        for index, name in enumerate(names):
            if name and not name["vague"]:
                cells = [row[index] for row in rows if row[index]]
                if 2 * sum(_is_password(name, cell, is_likely=False) for cell in cells) > len(cells):
                    return True
    return False
