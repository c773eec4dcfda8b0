"""What stays out by default: credentials, ignored files, installed packages and shortcuts."""

import json
import subprocess
from email.message import EmailMessage

import pytest
from credentials import leaked, letters, pem
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import require
from runs import crawl, load_folder, run, write_files

import loadstone
from loadstone._sources import Patterns
from loadstone._sources.files import LocalTree, walk

ENV = "# Production\nDB_HOST=db\nexport DB_PASSWORD='made-up-word'\n"
ACCOUNT = json.dumps({"type": "service_account", "private_key": pem()}, indent=2)
NAMES = """id_rsa deploy/ID_ED25519 prod.env .env .env.production credentials.json service-account.json .netrc
    .pgpass kubeconfig store.jks site.p12 terraform.tfstate terraform.tfstate.backup loadstone.toml
    credentials(1).json credentials.json.bak id_rsa.old prod.env~"""
WORD = "Zq7" + letters(15)
CONTENTS = {
    "server.key": pem("PRIVATE KEY"),
    "wide.txt": pem("OPENSSH PRIVATE KEY").replace("\n", "\r\n").encode("utf-16"),
    "both.pem": "Bag Attributes\n    friendlyName: web\n" + pem("CERTIFICATE", 300) + pem(),
    "laptop": "PuTTY-User-Key-File-3: ssh-ed25519\nEncryption: none\n",
    "dump.txt": "Private-Key: (256 bit)\npriv:\n    0a:1b:2c\n",
    "token.txt": f"ghp_{letters(36)}\n",
    "key.der": bytes.fromhex("302e020100300506032b657004220420") + letters(32).encode(),
    "harbour-4f1c.json": ACCOUNT,
    "settings.txt": ENV,
    "aws/credentials": "[default]\naws_access_key_id = A\naws_secret_access_key = made-up\n",
    "cluster.yaml": "apiVersion: v1\nclusters: []\ncontexts: []\nusers:\n- user:\n    token: made-up\n",
    "state.json": '{"version": 4, "terraform_version": "1.9.0", "lineage": "a"}',
    "secrets.yaml": "db:\n  password: made-up-word\n",
    "Export.csv": "name,url,username,password\nShop,https://example.org,me,made-up\n",
    "credentials - Copy.json": "{}",
    "secrets.prod.yaml": "db:\n  password: madeup\n",
    "passwords.txt": f"Our logins\nrouter password: {WORD}\n",
    "home/passwords.txt": f"Shop: me / {WORD}\n",
    "db_password.txt": WORD,
    "vault.csv": f"folder;login_uri;login_password;totp\n;https://example.org;{WORD};\n",
    "user.csv": f"Access key ID,Secret access key\nA,{WORD}\n",
    "lower.txt": "db_host = db\ndb_password = madeup\n",
    "pwd.txt": f"DB_PWD=!{WORD}  # rotated\n",
    "rails.txt": f"SECRET_KEY_BASE={WORD}\n",
    "url.txt": f"DATABASE_URL=postgres://app:{WORD}@db/app\n",
    "vars.sh": f"#!/bin/sh\nset -a\nSTRIPE_KEY={WORD}\n",
    "my.cnf": "[client]\nskip-ssl\npassword=madeup\n",
    "wg0.conf": f"[Interface]\nPrivateKey = {letters(43)}=\n",
    "db.yaml": "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n  dsn: bWFkZS11cA==\n",
    "app.yaml": f"db:\n  host: db\n  password: {WORD}\n",
    "oauth.json": json.dumps({"access_token": WORD, "expires_in": 3600}),
    "aws.json": json.dumps({"AccessKey": {"UserName": "ci", "SecretAccessKey": WORD}}, indent=2),
    "netrc": "machine example.org\n  login me\n  password madeup\n",
    "pgpass": "db:5432:app:me:madeup\n",
    "htpasswd": f"me:$apr1${WORD}\n",
}
INNOCENT = {
    "passwords.md": "# Passwords\n\nChange your password: every year.",
    "secrets.py": 'TOKEN = "read from the vault"',
    "secrets.yml": "password: ${DB_PASSWORD}",
    "credentials.md": "Our staff hold these credentials.",
    ".env.example": ENV,
    "sample.env": ENV,
    "process.env.js": "export default {}",
    "build.conf": "JOBS=4\nMAX_TOKENS=4096\nAPI_KEY=\n",
    "id_rsa.pub": f"ssh-rsa {letters(200)}",
    "site.pem": pem("CERTIFICATE"),
    "labels.json": '{"client_secret": "Client secret", "refresh_token": "Refresh token"}',
    "todo.md": "# To do\n## Password: rotate it\n## Token: renew\n",
    "model.py": 'MAX_TOKEN=4096\nEOS_TOKEN="endoftext"\npassword = options.password\nsecret = read(path)\n',
    "paths.sh": "PWD=/srv/app\nPASSWORD_FILE=db.txt\nBYPASS=always\nURL=ftp://user:password@example.org\n",
    "results.csv": "name,pass\nAnn,12/20\n",
    "chart.yaml": "tls:\n  secret: tls-cert-2024\n  token: covid-19\n",
    "cache.conf": "CACHE_KEY=users_v2_all\npass=1200\n",
    "secrets.rst.txt": f"It gives a text that is safe in URLs.\n\n>>> token_urlsafe()\n'{WORD}{WORD}'\n",
    "de.properties": "login.password=Passwort\n",
    "de.json": '{"password": "Passwort", "token": "Marke"}',
    "page.json": json.dumps({"items": ["a"], "next_page_token": WORD}),
    "secrets-howto.yaml": "steps:\n  - password: must be 12 characters long\n",
    "password-policy.txt": "A good one is long, and is used for nothing else.\nA weak password: hunter2\n",
    "ticket.json": json.dumps({"body": "I can no longer sign in to the portal", "password": "hunter2"}),
    "policies.csv": "url,username,password_policy\nexample.org,me,strict-2\n",
    "features.csv": "plan,password\nTeam,required\nFree,optional\n",
    "login.txt": "URL,username,password are what you need to sign in.\nAsk the desk for them.\n",
}


def test_credentials_are_known_by_name_or_by_content(tmp_path):
    secrets = dict.fromkeys(NAMES.split(), "made-up") | CONTENTS
    result = load_folder(write_files(tmp_path, secrets | INNOCENT), hidden=True)
    assert result.fates == dict.fromkeys(secrets, "skipped: secret") | dict.fromkeys(INNOCENT, "loaded")
    assert not any(entry.warnings for entry in result.ledger)


def mail(**attached):
    message = EmailMessage()
    message.set_content("As promised.")
    for name, text in attached.items():
        message.add_attachment(text.encode(), "application", "octet-stream", filename=name)
    return bytes(message)


def test_attached_credentials_load_only_while_they_are_named(tmp_path):
    folder = write_files(tmp_path / "in", {"a.eml": mail(**{"prod.env": "A=1", "b.txt": ENV})})
    for include, reason in [((), "secret"), (["*.eml", "prod.env", "b.txt"], None), ((), "secret")]:
        result = loadstone.sync(folder, store=tmp_path / "store", include=include, allow_mass_change=True)
        assert [entry.reason for entry in result.ledger] == [None, reason, reason]


def test_a_crawl_leaves_out_credentials_but_not_pages_about_them(site):
    site.page("/", "/prod.env", "/download", "/process.env", "/setup")
    site.serve("/prod.env", "A=1", type="text/plain")
    site.serve("/download", ACCOUNT, type="application/json")
    site.page("/process.env")
    site.serve("/setup", f"<h1>Setup</h1><p>Copy this to the server.</p><pre>{pem()}</pre>")
    result = crawl(site)
    assert [result.fates[path] for path in ("/prod.env", "/download")] == ["skipped: secret"] * 2
    assert result.sources == ["/", "/process.env", "/setup"]
    assert leaked(result.text) == [] and "Masked 1 private key" in result.entry("/setup").warnings[0]


def test_a_callers_source_leaks_no_key():
    class Vault:
        name = "vault"

        def inputs(self):
            return map(loadstone.Input, given)

        def fetch(self, input):
            return given[input.key]

    given = {
        "a/prod.env": "A=1",
        "key": pem(),
        "note": f"Use {pem()}",
        "part": [loadstone.Part(f"Use {pem()}")],
    }
    result = run(Vault())
    assert list(result.fates.values()) == ["skipped: secret", "skipped: secret", "loaded", "loaded"]
    assert [document.text.strip() for document in result.documents] == ["Use (private key masked)"] * 2
    assert result.entry("part").warnings == result.entry("note").warnings != []
    assert run(Vault(), include="prod.env").text == "A=1"


def test_a_file_known_by_its_content_loads_only_while_it_is_named(tmp_path):
    folder = write_files(tmp_path / "in", {"a.txt": "A note.", "b.txt": ENV})
    assert "made-up-word" in run(folder / "b.txt").text
    for include, count in [((), 1), (["*", "b.txt"], 2), ((), 1)]:
        loadstone.sync(folder, store=tmp_path / "store", include=include, allow_mass_change=True)
        assert len(list(loadstone.export(store=tmp_path / "store"))) == count


@pytest.mark.parametrize(("data", "name"), [(b"A=1", "deploy/prod.env"), (pem().encode(), "")])
def test_parse_refuses_credentials(data, name):
    with pytest.raises(loadstone.Failed, match="secret"):
        loadstone.parse(data, name)


def test_a_file_that_becomes_a_secret_leaves_the_store(tmp_path):
    folder = write_files(tmp_path / "in", {"a.txt": "A note.", "b.txt": "Soon to be settings."})
    loadstone.sync(folder, store=tmp_path / "store")
    write_files(folder, {"b.txt": ENV})
    loadstone.sync(folder, store=tmp_path / "store", allow_mass_change=True)
    assert [document.text for document in loadstone.export(store=tmp_path / "store")] == ["A note."]


FILES = """a.log keep.log mine.md a.txt build/a.md build/b.log data/a.md docs/a.txt docs/a.log docs/b.log
    docs/old.md inner/a.log inner/b.md inbox/a.md prod.env credentials.json node_modules/lib/a.md .github/a.md
    node_modules/lib/id_rsa node_modules/other/a.md tools/py/pyvenv.cfg tools/py/lib/site-packages/a.md"""
PROJECT = {
    ".git/info/exclude": "mine.md\n",
    ".gitignore": "\ufeffbuild/\r\n*.log\r\n!keep.log\r\n/data/*\r\ndocs/old*.md\r\n",
    "docs/.gitignore": "*.txt\n!b.log\n".encode("utf-16"),
    "inner/.git": "gitdir: ../.git/modules/inner\n",
    ".git/modules/inner/info/exclude": "b.md",
    "inbox/.gitignore": "*\n",
    **dict.fromkeys(FILES.split(), "1"),
}


def left_out(result):
    return {name: fate[9:] for name, fate in result.fates.items() if fate[9:] not in ("", "hidden")}


def test_a_repository_is_read_as_git_sees_it(tmp_path):
    result = load_folder(write_files(tmp_path, PROJECT))
    assert result.sources == ["a.txt", "docs/b.log", "inner/a.log", "keep.log"]
    ignored = "a.log build data/a.md docs/a.log docs/a.txt docs/old.md inbox/a.md inner/b.md mine.md"
    assert left_out(result) == {
        **dict.fromkeys(ignored.split(), "ignored"),
        **dict.fromkeys(["node_modules", "tools/py"], "installed"),
        **dict.fromkeys(["credentials.json", "prod.env"], "secret"),
    }
    assert f'"build/" in {tmp_path}/.gitignore' in result.entry("build").detail


@pytest.mark.parametrize(
    ("source", "loaded"),
    [
        ("docs", ["docs/b.log"]),
        ("build", ["build/a.md"]),
        ("data", ["data/a.md"]),
        ("inbox", ["inbox/a.md"]),
        ("a.log", ["a.log"]),
        ("prod.env", ["prod.env"]),
        ("node_modules", ["node_modules/lib/a.md", "node_modules/other/a.md"]),
        ("tools/py", ["tools/py/lib/site-packages/a.md", "tools/py/pyvenv.cfg"]),
    ],
)
def test_a_source_within_a_repository(tmp_path, source, loaded):
    assert run(write_files(tmp_path, PROJECT) / source, prefix=f"{tmp_path}/").sources == loaded


@pytest.mark.parametrize(
    ("rules", "loaded"),
    [
        ("docs/*", ["a.md", "b.md", "open/c.md"]),
        ("docs/*\n!docs/.gitkeep\n!other/a.md", ["a.md", "b.md", "open/c.md"]),
        ("*\n!a.md", ["a.md", "b.md", "open/c.md"]),
        ("docs/*\n!docs/open/\n!docs/a.md", ["a.md", "open/c.md"]),
        ("*\n!*/\n!c.md", ["open/c.md"]),
    ],
)
def test_naming_a_folder_lifts_only_a_rule_that_leaves_nothing_of_it(tmp_path, rules, loaded):
    files = dict.fromkeys(
        ["docs/a.md", "docs/b.md", "docs/open/c.md", "docs/open/d.own.md", ".git/HEAD"], "1"
    )
    write_files(tmp_path, files | {".gitignore": f"*.own.md\n{rules}"})
    assert walked(tmp_path / "docs") == loaded


def walked(folder, *include, hidden=False):
    items = walk(LocalTree(str(folder)), Patterns(include, ()), hidden=hidden)
    return [item.key.removeprefix(f"{folder}/") for item in items if not item.problem]


@pytest.mark.parametrize(
    ("include", "loaded"),
    [
        ("*.md", []),
        ("*.json", []),
        ("a.md", ["data/a.md", "inbox/a.md"]),
        ("docs/**", ["docs/b.log"]),
        ("node_modules/lib/**", ["node_modules/lib/a.md"]),
        ("./tools/py/**/*.md", ["tools/py/lib/site-packages/a.md"]),
        ("build/", ["build/a.md", "build/b.log"]),
        ("data/**", ["data/a.md"]),
        ("inbox/**", ["inbox/a.md"]),
        ("mine.md", ["mine.md"]),
        ("/*.log", ["a.log", "keep.log"]),
        ("*.env", ["prod.env"]),
        (".github/**", [".github/a.md"]),
    ],
)
def test_an_include_brings_back_only_what_it_names(tmp_path, include, loaded):
    assert walked(write_files(tmp_path, PROJECT), include) == loaded


def test_what_is_brought_back_joins_the_rest_and_its_neighbours_keep_one_line(tmp_path):
    result = load_folder(write_files(tmp_path, PROJECT), include=["*", "node_modules/lib/**", "prod.env"])
    assert {"a.txt", "node_modules/lib/a.md", "prod.env"} < set(result.sources)
    assert left_out(result)["node_modules/other"] == "installed"


def test_an_exports_gitignore_counts_but_not_one_above_the_source(tmp_path):
    write_files(
        tmp_path, {".gitignore": "*.md", "app/.gitignore": "*.txt", "app/a.md": "1", "app/a.txt": "1"}
    )
    assert walked(tmp_path / "app") == ["a.md"]


def test_installed_packages_are_known_by_their_markers(tmp_path):
    installed = (
        "go/vendor/modules.txt php/vendor/autoload.php php/vendor/composer/a c/conda-meta/a __pycache__/a"
    )
    installed += " ruby/gems/a ruby/specifications/a ruby/cache/a"
    installed += " app/bin/activate app/bin/activate.fish app/bin/python"
    ours = (
        "app/main.py app/pyvenv.cfg env/impact.md shop/gems/a.md shop/specifications/a.md vendor/contract.md"
    )
    write_files(tmp_path, dict.fromkeys(f"{installed} {ours} app/lib/site-packages/a.py".split(), "1"))
    assert walked(tmp_path) == ours.split()


SEGMENTS = st.sampled_from(["a", "b", "a.x", "*", "**", "*.x", "?", "[^a]", "[a-b]*", "\\a", "c\\ ", "\\#"])
SEGMENTS |= st.sampled_from(["[[:alpha:]]", "[![:lower:][:digit:]]", "?[[:punct:]]x", "c[[:space:]]"])
LINES = st.tuples(
    st.sampled_from(["", "", "!", "/", "!/", "#"]),
    st.lists(SEGMENTS, min_size=1, max_size=3).map("/".join),
    st.sampled_from(["", "", "/", " "]),
).map("".join)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    subprocess.run([require("git"), "init", "-q", folder], check=True)
    places, names = ["", "a/", "b/", "a/a/", "a/b/", "b/a/b/"], ["a.x", "c", "c ", "#"]
    return write_files(folder, {place + name: "1" for place in places for name in names})


@settings(max_examples=150, deadline=None)
@given(top=st.lists(LINES, max_size=5), inner=st.lists(LINES, max_size=3))
def test_any_rules_leave_out_what_git_does(repository, top, inner):
    write_files(repository, {".gitignore": "\n".join(top), "a/.gitignore": "\n".join(inner)})
    command = ["git", "ls-files", "-zo", "--exclude-per-directory=.gitignore"]
    listed = subprocess.run(command, cwd=repository, capture_output=True, text=True).stdout.split("\0")[:-1]
    assert set(walked(repository)) == set(listed) - {".gitignore", "a/.gitignore"}


POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d7a' * 16}\nsize 12345\n"


def test_a_file_whose_content_is_elsewhere_fails_with_a_next_step(tmp_path):
    shortcuts = {
        **dict.fromkeys(["a.pdf", "a.csv", "a"], POINTER),
        "crlf.md": POINTER.replace("\n", "\r\n"),
        "Plan.GDOC": '{"doc_id": "1abc"}',
        "Sums.gsheet": "",
        "Macro.gscript": '{"doc_id": "1abc", "resource_key": "", "email": "owner@example.org"}',
        "Notes.url": "[InternetShortcut]\r\nURL=https://example.org/notes\r\n",
    }
    others = {
        "lfs.md": f"A pointer reads:\n\n{POINTER}",
        "sample.md": f"{POINTER}\nThat is how a pointer reads.",
        "ids.json": '{"doc_id": 1}',
        "leave.json": '{"doc_id": "7", "resource_id": "r1", "body": "You get 30 days."}',
        "clip.json": '{"url": "https://www.dropbox.com/features", "text": "It syncs."}',
    }
    result = load_folder(write_files(tmp_path, shortcuts | others | {".Away.pdf.icloud": "bplist00"}))
    failed = dict.fromkeys([*shortcuts, "Away.pdf"], "failed: shortcut")
    assert result.fates == failed | dict.fromkeys(others, "loaded")
    assert "git lfs pull" in result.entry("a.pdf").detail
