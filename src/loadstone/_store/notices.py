"""Fails the inputs that have turned into one text, as under a maintenance page or a paywall.

Only a whole run shows them, so this comes after they have been read.
"""

import sqlite3
from collections import Counter
from collections.abc import Callable

from loadstone._store.collapse import ADVICE, SMALL
from loadstone._store.edits import ALIKE, NEW_INPUTS, Edit, Edits, Sketches, overlap
from loadstone._store.evidence import Fate, has_lasted

# The inputs to fail. No grace period lets one through that shows a notice.
SCHEMA = "CREATE TEMP TABLE doubted (input TEXT PRIMARY KEY, detail TEXT, shows_a_notice INTEGER);"
# Words
_SENTENCE = 8
_IS_COPY = "reason IN ('same-text', 'canonical')"
# The known inputs that gave another text at their own address.
_EDITED = f"""
    SELECT input, source, reason, inputs.fingerprint FROM inputs JOIN known USING (input)
    WHERE reason = 'collapsed' OR (inputs.fingerprint IS NOT known.fingerprint AND moved IS NULL
        AND (outcome = 'loaded' OR reason = 'noindex' OR {_IS_COPY}))"""
# Those that redirect for the time being. They keep their documents, but show what stands in for them.
_DIVERTED = "SELECT input FROM inputs JOIN known USING (input) WHERE moved = 0"
# Those whose new text costs documents: their own or, if a copy is read first, its original's.
_COSTLY = f"""
    SELECT input, source, reason FROM ({_EDITED}) WHERE reason = 'noindex' OR {_IS_COPY}
    OR (reason IS NULL AND fingerprint IN (
        SELECT known.fingerprint FROM inputs JOIN known USING (input) WHERE {_IS_COPY}))"""
_SAME_AS_OTHERS = (
    "It has turned into the same text as other inputs, as under a notice or a paywall. Any last good version "
    "is kept. If the change is real, run once with --allow-mass-change."
)


def fail_notices(db: sqlite3.Connection, edits: Edits, grace_of: Callable[[int], float]) -> None:
    if notices := _notices(db, edits):
        for (key,) in db.execute(f"SELECT input FROM ({_EDITED}) UNION ALL {NEW_INPUTS}"):
            edit = edits.of(key)
            if any(key == other or _shows(key, edit, edits.of(other)) for other in notices.near(edit.gained)):
                db.execute("INSERT INTO doubted VALUES (?, ?, 1)", (key, _SAME_AS_OTHERS))
    for key, source, reason in db.execute(_COSTLY):
        edit = edits.of(key)
        # A rewritten page of some length is believed, and so is its noindex.
        is_doubted = edit.is_replacement and (reason != "noindex" or edit.new.size < SMALL)
        if is_doubted and not has_lasted(db, key, Fate.COLLAPSED, grace_of(source)):
            what = "a few words that say noindex" if reason == "noindex" else "another page's"
            detail = f"Its text was replaced by {what}. {ADVICE}"
            db.execute("INSERT OR IGNORE INTO doubted VALUES (?, ?, 0)", (key, detail))
    _fail_the_doubted(db)


def _notices(db: sqlite3.Connection, edits: Edits) -> Sketches | None:
    """One input for each text that several have turned into."""
    seen, notices, followers = Sketches(db, "gained"), None, Counter[str]()
    for (key,) in db.execute(f"SELECT input FROM ({_EDITED}) UNION {_DIVERTED}"):
        if _has_lost_much(edit := edits.of(key)):
            others = seen.near(edit.gained)
            if first := next((other for other in others if _converge(key, edit, edits.of(other))), None):
                followers[first] += 1
                if followers[first] > _is_a_small_file(key, edit):
                    notices = Sketches(db, "notice")
                    notices.add(first, edits.of(first).gained)
            seen.add(key, edit.gained)
    return notices


def _converge(key: str, edit: Edit, other: Edit) -> bool:
    """Whether two inputs have lost different texts, and gained the same."""
    if edit.new.fingerprint == other.new.fingerprint:
        is_different = edit.old.fingerprint != other.old.fingerprint
    else:
        is_different = overlap(edit.lost, other.lost) < ALIKE
    return is_different and _shows(key, edit, other) and _has_lost_its_own(other, edit)


def _shows(key: str, edit: Edit, notice: Edit) -> bool:
    if edit.new.fingerprint == notice.new.fingerprint:
        is_alike = True
    elif _is_a_small_file(key, edit):
        is_alike = False
    else:
        # A text that only quotes the notice has gained much more. Any cut joins a few words anew.
        least = max(ALIKE * len(edit.gained), min(_SENTENCE, ALIKE * len(edit.new.wording)))
        is_alike = edit.new.wording == notice.new.wording or len(edit.gained & notice.gained) >= least
    is_new = not edit.old.size
    return is_alike and (is_new or (_has_lost_much(edit) and _has_lost_its_own(edit, notice)))


def _has_lost_much(edit: Edit) -> bool:
    return 4 * len(edit.lost) >= len(edit.old.wording)


def _has_lost_its_own(edit: Edit, other: Edit) -> bool:
    """Most of it, leaving aside what the two had in common, such as their site's template."""
    own = edit.old.wording - other.old.wording or edit.old.wording
    return 2 * len(own & edit.lost) > len(own) or not own


def _is_a_small_file(key: str, edit: Edit) -> bool:
    return edit.old.size < SMALL and not key.startswith(("http://", "https://"))


def _fail_the_doubted(db: sqlite3.Connection) -> None:
    """Their copies go the same way, but for one that had the text first and so is unchanged."""
    copies = f"""{_IS_COPY} AND fingerprint IN (
        SELECT fingerprint FROM doubted JOIN inputs USING (input) WHERE outcome = 'loaded')"""
    stored = "FROM known WHERE known.input = inputs.input"
    db.execute(f"""
        UPDATE inputs SET (outcome, reason, detail, documents, preview, recipe, omitted, words) = (
            SELECT 'unchanged', NULL, NULL, documents, preview, recipe, omitted, words {stored})
        WHERE {copies} AND fingerprint = (SELECT fingerprint {stored})""")
    db.execute(
        f"INSERT OR IGNORE INTO doubted SELECT input, ?, 0 FROM inputs WHERE {copies}", (_SAME_AS_OTHERS,)
    )
    db.execute("""
        UPDATE inputs SET outcome = 'failed', reason = 'collapsed', documents = 0, warnings = NULL,
            omitted = NULL, preview = NULL,
            detail = (SELECT detail FROM doubted WHERE doubted.input = inputs.input)
        WHERE input IN (SELECT input FROM doubted)""")
    db.execute("DELETE FROM staged WHERE input IN (SELECT input FROM doubted)")
