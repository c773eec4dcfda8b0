"""The exception tree and the table of reasons.

Misuse is raised to the caller; an input's `Problem` becomes a ledger line.
"""

from __future__ import annotations

from enum import Enum, StrEnum
from typing import Any, ClassVar, NamedTuple


class Outcome(StrEnum):
    """What became of an input."""

    # It gave documents.
    LOADED = "loaded"
    # In a sync, it gave the documents that the store already has.
    UNCHANGED = "unchanged"
    # Its content came from another input.
    DUPLICATE = "duplicate"
    # A rule left it out.
    SKIPPED = "skipped"
    # It is not there.
    MISSING = "missing"
    # It may hold content that could not be read.
    FAILED = "failed"


class Evidence(Enum):
    """What a reason proves, and so what a sync does with the documents that the input gave before."""

    # We could not see it.
    NONE = "Kept"
    # It may still be there, but nothing led to it.
    UNLISTED = "Removed with `--prune`"
    # It seems to be gone, as pages do in the course of a deployment.
    SUSPECTED = "Removed after `--grace`"
    # It has changed in a way that outages do.
    DOUBTED = "Replaced after `--grace`"
    # It may have been made private, or our login may have lapsed.
    REFUSED = "Removed after 30 days"
    # It is gone, unless all of its source is.
    ABSENT = "Removed if its source is up"
    # A rule, the user's or the site's, says that it is not to be indexed.
    EXCLUDED = "Removed"


class Reason(NamedTuple):
    outcome: Outcome
    evidence: Evidence
    # If an input may have been wanted though it did not fail: what the report calls such inputs.
    doubt: str = ""
    # For the manual: a sentence on what it means, and then what to do, if anything.
    explanation: str = ""


_TABLE = {
    Reason(Outcome.DUPLICATE, Evidence.EXCLUDED): {
        "redirect": "It redirects to another URL, which has its own line.",
        "same-text": "Another input has the same text. To load both pages, pass --keep-duplicates.",
        "canonical": "It has another page's text, and names that page as canonical.",
        "tracking": "It is another URL with tracking parameters, and was not requested.",
        "same-version": "It is another name for the same version of a paper.",
        "next-page": "Its records are now read with the first page of its API's list.",
    },
    Reason(Outcome.SKIPPED, Evidence.EXCLUDED): {
        "excluded": "Your patterns leave it out. Change --exclude or --include.",
        "hidden": "It is a dot file or a system file. Pass --hidden.",
        "ignored": "A repository's .gitignore matches it. Name it in --include.",
        "installed": "It is a folder of installed packages. Name it in --include.",
        "secret": "It holds keys or passwords, or is the run's config file.",
        "own-output": "It is the run's own output or store.",
        "bookkeeping": "An export or a mail server keeps it for itself.",
        "discarded": "An export has it in the bin or among spam.",
        "replaced": "Its archive has a later version of it.",
        "robots": "The site's robots.txt forbids it. On your own site, pass --ignore-robots.",
        "noindex": "The page asks not to be indexed. On your own site, pass --ignore-robots.",
    },
    Reason(Outcome.SKIPPED, Evidence.EXCLUDED, "empty"): {
        "no-records": "A JSON file's list of records is empty.",
    },
    Reason(Outcome.SKIPPED, Evidence.SUSPECTED, "empty"): {
        "empty": "It has no text. To see what was left out of it, run 'loadstone inspect'.",
    },
    Reason(Outcome.SKIPPED, Evidence.SUSPECTED): {
        "container": "It only holds other files, which have their own lines.",
    },
    Reason(Outcome.SKIPPED, Evidence.UNLISTED, "cut off"): {
        "limit": "It lies past a limit of the run. Raise --depth, --max-pages or --max-results.",
        "trap": "It is one of a series of URLs with no new text, or its path repeats itself.",
    },
    Reason(Outcome.SKIPPED, Evidence.UNLISTED): {
        "out-of-scope": "It lies outside the crawl's scope, or redirects there. Widen --scope.",
        "unlisted": "The store has it, but nothing leads to it any more.",
        "not-a-document": "It is a picture, film, font, program, style sheet, pipe or device.",
        "sitemap": "It is a sitemap, whose URLs have their own lines.",
        "not-a-sitemap": "The site's robots.txt wrongly calls it a sitemap.",
        "lock-file": "It is an office program's lock.",
        "link": "It is a symbolic link in an archive or a repository.",
        "link-leaves-folder": "It is a symbolic link out of the folder. Name its target as a source.",
        "link-to-folder": "It is a symbolic link to a folder that is listed under its own name.",
        "link-loop": "It is a symbolic link that leads back to itself.",
        "submodule": "It is another repository. Name that as a source.",
    },
    Reason(Outcome.SKIPPED, Evidence.NONE): {
        "login-page": "It is the site's form for logging in, signing up or editing.",
        "consent-page": "It is the site's form for consent to cookies.",
    },
    Reason(Outcome.MISSING, Evidence.ABSENT): {
        "deleted": "The store had it, and its source no longer lists it.",
        "moved": "It now stands at the path that the detail gives.",
    },
    Reason(Outcome.MISSING, Evidence.ABSENT, "missing"): {
        "http-410": "The server says that it is gone for good. Remove the link to it.",
        "broken-link": "It is a symbolic link to nothing. Mend or remove the link.",
    },
    Reason(Outcome.MISSING, Evidence.SUSPECTED, "missing"): {
        "http-404": "Nothing is at this URL. Mend or remove the link to it.",
        "soft-404": "The server answers 200 with its page for unknown URLs. Mend or remove the link to it.",
        "empty-folder": "The store had it, and its folder is suddenly empty. Check that it is mounted.",
        "unavailable": "A video of a playlist was removed.",
    },
    Reason(Outcome.FAILED, Evidence.EXCLUDED): {
        "noindex": "A source's only page asks not to be indexed. On your own site, pass --ignore-robots.",
        "no-records": "A source's only list of records is empty.",
    },
    Reason(Outcome.FAILED, Evidence.DOUBTED): {
        "collapsed": "It is too unlike its stored version. Wait, or pass --allow-mass-change.",
    },
    Reason(Outcome.FAILED, Evidence.REFUSED): {
        "http-401": "The server wants a login. Pass --auth or --header.",
        "http-403": "The server refuses it. Pass --auth or --header.",
        "login-required": "A login form stands in the page's place. Pass your cookie with --header.",
        "access-denied": "A bucket, an SFTP server or a repository refuses it. Check the credentials.",
        "private": "The video is private.",
    },
    Reason(Outcome.FAILED, Evidence.NONE): {
        # The network
        "http-429": "The server throttled requests for too long. Raise --delay or --max-wait.",
        "timeout": "A server, a page or a parser took too long. Raise --timeout or --parse-timeout.",
        "too-slow": "The download only dripped. Lower --min-speed.",
        "connection-failed": "No connection could be made. Check the address, or try later.",
        "connection-dropped": "The server hung up. Try later.",
        "cut-short": "The download broke off, or the file changed during it. Try later.",
        "dns-error": "The host's name does not resolve. Check its spelling.",
        "host-down": "It was not requested, as its host kept failing. Try later.",
        "tls-error": "The certificate or the TLS handshake is bad. For a private CA, pass --ca-bundle.",
        "proxy-error": "The proxy failed or refused. Check --proxy, or the environment's proxy.",
        "private-address": "It leads to a private address that you did not name. Name it with --scope.",
        "bad-url": "No request can be made of the URL and the headers. Check them.",
        "bad-redirect": "It redirects to no usable URL. Mend the redirect.",
        "too-many-redirects": "Its redirects don't end. Mend them, or raise --max-redirects.",
        "bad-answer": "A service's answer makes no sense. Try later, or upgrade loadstone.",
        # Web pages
        "crawl-delay": "The site's robots.txt asks for very long pauses. Raise --max-wait.",
        "blocked": "The site answered with a bot challenge. Ask its owner; for YouTube, try --proxy.",
        "error-page": "The server answers 200 with a notice of a fault. Try later.",
        "consent-required": "A cookie notice stands in the page's place. Pass its cookie with --header.",
        "empty-shell": "A script builds its text. Install the browser extra, or pass --wait-for.",
        "browser-crashed": "The browser died on it. Try again, or exclude it.",
        "list-cut-short": "A page's growing list, or a bucket's listing, broke off. Try later.",
        # Files
        "corrupt": "The file is damaged. Get a whole copy.",
        "unreadable": "The file or folder can't be read. Check its permissions.",
        "encrypted": "The file is locked. Pass --password.",
        "no-text-layer": "It is a scan or a picture. Pass --ocr.",
        "ocr-unavailable": "Tesseract, or a language of it, is absent. Install it.",
        "unsupported-type": "No parser reads its format. Convert or exclude it.",
        "shortcut": "It is a Git LFS pointer or a cloud drive's shortcut. Fetch or export the real file.",
        "too-large": "It passes a limit of size or memory. Raise the limit that the detail names.",
        "too-deep": "Its markup, frames or archives nest too deeply. Raise --max-nesting, or unpack it.",
        "crashed": "It killed its parser, a cluster's workers or the sync. Exclude it.",
        "no-match": "Nothing in it matches --select or --jq. Correct the option.",
        "bad-query": "The query of --jq failed on it, or arXiv refused a query. Correct the query.",
        "no-content": "The chosen columns leave no text. Correct --content-column or --metadata-column.",
        "no-header": "The row that should name its columns is empty. Correct --header-row.",
        # Sources
        "not-found": "The source, or a file that was just listed, does not exist. Check its name.",
        "empty": "The source holds no file or no text. Check its name, and that it is mounted.",
        "nothing-loaded": "None of the source's inputs loaded. See their lines.",
        "not-listed": "Its folder, archive, start page or listing failed. See that line.",
        "not-reached": "The run stopped before it was delivered. Run again.",
        "bad-line": "A line of --source-list makes no source. Mend or remove the line.",
        "no-credentials": "The service wants a login, and none was found. Set its credentials.",
        "no-bucket": "There is no such bucket. Check its name and the endpoint.",
        "archived": "The object is in cold storage. Restore or exclude it.",
        "host-key": "An SSH host's key is unknown or has changed. Check it, and add it to known_hosts.",
        "no-revision": "The repository has no such branch, tag or commit. Check its name.",
        "git-error": "The git program is absent, or failed. See the detail.",
        # Videos and papers
        "transcripts-disabled": "The video has no captions.",
        "no-language": "The video has no captions in your languages. Change --language.",
        "no-translation": "YouTube can't translate the captions to that language. Change --translate.",
        "empty-transcript": "The video's captions hold no text.",
        "age-restricted": "The video needs a login, which is not supported.",
        "unavailable": "The video or playlist was removed, or never existed. Check its id.",
        "unplayable": "YouTube refuses the video for another reason. See the detail.",
        "token-required": "YouTube wants a token that loadstone can't make. Upgrade loadstone.",
        "no-results": "A query, a playlist or your own source lists nothing. Check it.",
        "shortfall": "The list from arXiv has fewer papers than it counts. Try later.",
        "not-a-pdf": "What arXiv sent for the paper is no PDF. Try later, or pass --abstracts.",
        # Code
        "source-error": "Your own source raised an exception. See the detail.",
        "duplicate-key": "Two of your own sources list the same key. Make the keys unique, as URLs are.",
        "extractor-error": "A function that you gave a LangChain loader raised. See the detail.",
        "loader-error": "A LangChain loader, or code that you gave it, raised. See the detail.",
        "internal-error": "It met a fault in loadstone. Please report it.",
    },
}
REASONS = {
    (reason.outcome, code): reason._replace(explanation=explanation)
    for reason, codes in _TABLE.items()
    for code, explanation in codes.items()
}
_OWN_CODE = "A code of your own source or parser."
_OTHER_REASONS = {
    Outcome.DUPLICATE: Reason(Outcome.DUPLICATE, Evidence.EXCLUDED),
    Outcome.SKIPPED: Reason(Outcome.SKIPPED, Evidence.UNLISTED, explanation=_OWN_CODE),
    Outcome.MISSING: Reason(Outcome.MISSING, Evidence.SUSPECTED, "missing", _OWN_CODE),
    Outcome.FAILED: Reason(
        Outcome.FAILED, Evidence.NONE, explanation="Another status, such as http-503, or a code of your own."
    ),
}
# The same bytes would end in these again, so a sync does not download them to try.
LASTING = (
    *("corrupt", "unsupported-type", "encrypted", "no-text-layer", "shortcut", "deleted"),
    *("no-match", "no-content", "no-header"),
)


def reason_of(outcome: Outcome, code: str) -> Reason:
    return REASONS.get((outcome, code)) or _OTHER_REASONS[outcome]


class LoadstoneError(Exception):
    """The root of every error that loadstone raises."""


class UsageError(LoadstoneError, ValueError):
    """A source or an option makes no sense."""


class StoreError(LoadstoneError):
    """The store is busy, full, foreign or from a newer release."""


class ClusterError(LoadstoneError):
    """The cluster can't be reached, or a worker runs another version of loadstone."""


class EmbeddingError(LoadstoneError):
    """The embedding model or its server gave no vectors. The next sync embeds the rest."""

    # The `SyncResult` of the run, whose changes the store has taken.
    result: Any = None


class SinkError(LoadstoneError):
    """A sink refused some changes, or does not hold them. The store keeps them for the next run."""

    # The `SyncResult` of the run, whose changes the store has taken.
    result: Any = None


class LoadError(LoadstoneError):
    """Some inputs failed, and the caller asked to be told by an exception."""


def exit_status(error: BaseException | None) -> int:
    """Of a command that this has ended."""
    if isinstance(error, KeyboardInterrupt):
        return 130
    return 2 if isinstance(error, UsageError | StoreError | ClusterError) else 1


class Problem(LoadstoneError):
    """Why one input gave no document: a short stable `reason`, and a `detail` that says what to do."""

    outcome: ClassVar[Outcome]

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"

    def as_failure(self) -> Failed:
        return Failed(self.reason, self.detail)

    @staticmethod
    def of(outcome: str, reason: str, detail: str) -> Problem:
        """Rebuild a problem from its stored fields."""
        kinds = {kind.outcome.value: kind for kind in (Duplicate, Skipped, Missing, Failed)}
        return kinds[outcome](reason, detail)


class Duplicate(Problem):
    """The input's content came from another URL."""

    outcome = Outcome.DUPLICATE


class Skipped(Problem):
    """Raise it in your own source or parser to leave an input out on purpose."""

    outcome = Outcome.SKIPPED


class Missing(Problem):
    """Raise it in your own source for an input that is not there."""

    outcome = Outcome.MISSING


class Failed(Problem):
    """Raise it in your own source or parser for an input that can't be read. `parse` raises it too."""

    outcome = Outcome.FAILED


def unexpected(error: Exception) -> Problem:
    """A fault of ours, as the failure of the one input that met it."""
    detail = (
        f"Reading it raised {type(error).__name__}: {error}. Please report this, with the input if you can."
    )
    return Failed("internal-error", detail.encode(errors="replace").decode())
