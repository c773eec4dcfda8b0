"""Keys and tokens within documents."""

import base64
import html
import json
import subprocess
import textwrap
from email.message import EmailMessage

import docx
import openpyxl
import pytest
from credentials import body, leaked, letters, pem
from pdfs import Page, pdf
from programs import require
from samples import Loaded, saved

import loadstone

KEY = pem()
LINES = KEY.splitlines()
BEFORE, AFTER = "Copy this to the server.", "Then restart it."
NOTE = f"{BEFORE}\n{KEY}{AFTER}"


def word():
    document = docx.Document()
    for line in NOTE.replace("-----", "—–").splitlines():
        document.add_paragraph(line)
    return saved(document)


def workbook():
    book = openpyxl.Workbook()
    for row in [("step", "text"), *enumerate(NOTE.splitlines())]:
        book.active.append(row)
    return saved(book)


def reply():
    mail = EmailMessage()
    mail["Subject"] = "Keys"
    mail.set_content(textwrap.indent(NOTE, "> "), cte="quoted-printable")
    return bytes(mail)


def pages(at, font):
    first = Page().text("\n".join([BEFORE, *LINES[:at]]), font=font).text("Harbour manual, sheet one", y=750)
    return pdf([first, Page().text("\n".join([*LINES[at:], AFTER]), font=font)])


DOCUMENTS = {
    "plain.txt": NOTE,
    "wide.txt": NOTE.replace("\n", "\r\n").encode("utf-16"),
    "reflowed.txt": textwrap.fill(NOTE, 50),
    "unended.txt": NOTE.replace(LINES[-1], ""),
    "locked.txt": NOTE.replace(
        KEY, pem(headers=["Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0A1B", ""])
    ),
    "pgp.txt": NOTE.replace(KEY, pem("PGP PRIVATE KEY BLOCK", headers=["Comment: for the night shift", ""])),
    "ssh2.txt": NOTE.replace("RSA", "SSH2 ENCRYPTED").replace("-----B", "---- B").replace("Y-----", "Y ----"),
    "putty.txt": "\n".join([BEFORE, "Private-Lines: 13", *body(), "Private-MAC: 0a1b2c", AFTER]),
    "fenced.md": f"# Keys\n\n{BEFORE}\n\n```\n{KEY}```\n\n{AFTER}",
    "front.md": f"---\ndescription: {json.dumps(KEY)}\n---\n{BEFORE} {AFTER}",
    "values.yaml": f"a: {BEFORE}\nkey: |\n{textwrap.indent(KEY, '    ')}b: {AFTER}",
    "escaped.log": json.dumps(json.dumps(NOTE)).replace("/", "\\/"),
    "code.js": " +\n".join(json.dumps(line + "\n") for line in NOTE.splitlines()),
    "build.log": textwrap.indent(NOTE, "12:00 the build said: "),
    "record.json": json.dumps({"note": NOTE}),
    "records.json": json.dumps(NOTE.splitlines()),
    "cell.csv": f'id,note\n1,"{NOTE}"\n',
    "paragraph.html": f"<p>{html.escape(NOTE)}</p>",
    "breaks.html": f"<p>{NOTE.replace(chr(10), '<br>')}</p>",
    "table.html": f"<table><tr><th>Host<th>Key<tr><td>web<td>{NOTE}</table>",
    "note.xml": f"<notes><note>{NOTE}</note></notes>",
    "lines.docx": word(),
    "rows.xlsx": workbook(),
    "reply.eml": reply(),
    **{f"{font}-{at}.pdf": pages(at, font) for at in (1, 2, 7, 13) for font in ("mono", "regular")},
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_key_is_masked_and_the_text_around_it_stays(name):
    loaded = Loaded(name, DOCUMENTS[name])
    whole = f"{loaded.texts} {loaded.metadata}"
    assert leaked(whole) == []
    assert BEFORE in whole and AFTER in whole and "(private key masked)" in whole
    assert "Masked 1 private key." in loaded.warnings[-1]
    assert name[-4:] != ".pdf" or "Harbour manual, sheet one" in whole


def test_what_takes_a_keys_place():
    certificate = pem("CERTIFICATE", 300)
    loaded = Loaded("a.md", f"Ours:\n\n```\n{KEY}{certificate}```\n\nTheirs: {pem(size=48)}")
    masked = f"Ours:\n\n```\n(private key masked)\n{certificate}```\n\nTheirs: (private key masked)"
    assert loaded.texts == [masked]
    assert loaded.warnings[0].startswith("Masked 2 private keys.")


def test_a_key_in_a_column_of_metadata():
    loaded = Loaded("a.json", json.dumps([{"host": "web", "key": KEY}]), metadata_column="key")
    assert loaded.metadata[0]["key"] == "(private key masked)"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
@pytest.mark.parametrize("size", [600, 603, 609])
def test_a_key_in_base64_is_masked_but_a_certificate_is_not(encode, size):
    key, certificate = (
        encode(text.encode()).decode().strip() for text in (pem(size=size), pem("CERTIFICATE"))
    )
    loaded = Loaded("a.txt", f"tls.crt: {certificate}\ntls.key: {key}\nthen restart")
    assert loaded.texts == [f"tls.crt: {certificate}\ntls.key: (private key masked)\nthen restart"]


NEIGHBOURS = [
    f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{letters(48)} ops@example.org",
    f"https://docs.example.org/document/d/1{letters(43)}/edit",
    f"sha384-{letters(64)}",
    f"Checksum {letters(86)}==",
    f"Commit {letters(64, '0123456789abcdef')}",
    f"Ref ORD2024{letters(13).upper()} shipped",
]


@pytest.mark.parametrize("opening", [f"It must start with {LINES[0]}", LINES[0], "\n".join(LINES[:5])])
@pytest.mark.parametrize("name", ["a.txt", "a.json"])
def test_what_follows_a_mention_or_a_cut_key_stays(name, opening):
    for first in NEIGHBOURS:
        texts = [f"Note: {opening}", first, *NEIGHBOURS * 3]
        loaded = Loaded(name, json.dumps(texts) if name == "a.json" else "\n".join(texts))
        whole = "\n".join(loaded.texts)
        assert whole.endswith("\n".join(texts[1:])) and leaked(whole) == []
        assert len(loaded.warnings) == (LINES[1] in opening)


def test_a_real_key_in_rows_that_have_prose_too():
    key = subprocess.run([require("openssl"), "genrsa", "2048"], capture_output=True, text=True).stdout
    loaded = Loaded("a.csv", "line,note\n" + "".join(f"{line},as it was sent\n" for line in key.splitlines()))
    whole = " ".join(loaded.texts)
    assert leaked(whole, key.splitlines()[1:-2]) == [] and whole.count("as it was sent") == key.count("\n")


def test_the_ledger_quotes_no_token():
    token = "ghp_" + letters(36)
    assert "'(access token masked)'" in Loaded("a.md", f"---\ndate: {token}\n---\nText").warnings[0]
    with pytest.raises(loadstone.Failed, match=r"Its columns are 'name', '\(access token masked\)'"):
        loadstone.parse(f"name,{token}\na,1\n".encode(), "a.csv", content_column="other")


@pytest.mark.parametrize(
    "command",
    [
        "genrsa 2048",
        "genrsa -traditional 2048",
        "genpkey -algorithm ed25519",
        "ecparam -name P-256 -genkey -noout",
    ],
)
def test_openssls_keys_with_and_without_their_labels(command):
    key = subprocess.run([require("openssl"), *command.split()], capture_output=True, text=True).stdout
    for form in (key.strip(), "".join(key.splitlines()[1:-1])):
        assert Loaded("a.txt", f'key = "{form}"').texts == ['key = "(private key masked)"']


TOKENS = [
    "ghp_" + letters(36),
    "github_pat_" + letters(22) + "_" + letters(59),
    "glpat-" + letters(20),
    "xoxb-2847561930-8475610293-" + letters(24),
    "sk-ant-api03-" + letters(40) + "_-" + letters(53),
    "sk-proj-" + letters(120),
    "sk_live_" + letters(24),
    "AKIA" + letters(16, "ABCDEFGHJKLMNPQRSTUVWXYZ234567"),
    "AIza" + letters(35),
    f"SG.{letters(22)}.{letters(43)}",
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:7])
@pytest.mark.parametrize("name", ["a.txt", "a.html"])
def test_a_providers_token_is_masked(name, token):
    loaded = Loaded(name, f"Sign in with {token}, as ever.")
    assert loaded.texts == ["Sign in with (access token masked), as ever."]
    assert "Masked 1 access token." in loaded.warnings[0]


def test_a_value_that_only_its_place_gives_away():
    loaded = Loaded("a.md", f"Run `export AWS_SECRET_ACCESS_KEY={letters(40)}` first.")
    assert loaded.texts == ["Run `export AWS_SECRET_ACCESS_KEY=(access token masked)` first."]
    hook = "Post to https://hooks.slack.com/services/T024BE7LD/B024BE7LH/"
    assert Loaded("a.md", hook + letters(24)).texts == [f"{hook}(access token masked)"]


@pytest.mark.parametrize(
    "text",
    [
        "Choose a long password, and never share your private key.",
        f"It opens with {LINES[0]} and ends with {LINES[-1]}.",
        f"It opens with {LINES[0]} and its checksum is {letters(64, '0123456789abcdef')}, as you can see.",
        f'pem.replace("{LINES[0]}", "");\nnew PKCS8EncodedKeySpec(decodeBase64String(toPkcs8EncodedKey(x)))',
        *(
            f"{LINES[0]}\n{placeholder}\n{LINES[-1]}"
            for placeholder in (
                "... (private key in base64 encoding) ...",
                "<paste your key here>",
                "PasteTheWholeOfThePrivateKeyFromTheConsoleRightHere",
                "X" * 64 + "\n" + "X" * 64,
                "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7...",
                f"{body()[0]}\n...\n{body()[1]}",
            )
        ),
        pem("CERTIFICATE"),
        pem("PUBLIC KEY"),
        pem("PGP PUBLIC KEY BLOCK"),
        f"It opens with {LINES[0]}, unlike this:\n{pem('CERTIFICATE')}",
        f"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5{letters(48)} ops@example.org",
        "AKIA" + "IOSFODNN7EXAMPLE, aws_secret_access_key = " + letters(30) + "EXAMPLEKEY",
        "ghp_" + "x" * 36,
        "sk-proj-" + "your-api-key-goes-here-" * 3,
        "See the task-admin-guide-for-all-of-those-who-run-the-night-shift-at-the-harbour page.",
    ],
    ids=lambda text: text[28:50],
)
def test_prose_placeholders_and_public_keys_are_untouched(text):
    loaded = Loaded("a.txt", text)
    assert (loaded.texts, loaded.warnings) == ([text.strip()], [])
