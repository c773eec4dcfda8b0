import contextlib
import functools
import gc
import os
import tempfile

import pytest
from hypothesis import HealthCheck, settings
from lasting import Lasting
from postgres import running_postgres
from sites import Site

_SERVICES = ("AWS_", "AZURE_", "GOOGLE_", "GCE_", "SSH_AUTH_", "OPENAI_", "QDRANT_", "PG")

# Before any framework is imported.
os.environ.update(HAYSTACK_TELEMETRY_ENABLED="False", ANONYMIZED_TELEMETRY="False", LANGSMITH_TRACING="false")
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
for name in list(os.environ):
    if name.lower().endswith("_proxy") or name.startswith(_SERVICES):
        del os.environ[name]
# Clouds' libraries look for credentials in the user's files, and then at a metadata address.
os.environ.update(
    AWS_CONFIG_FILE=os.devnull, AWS_SHARED_CREDENTIALS_FILE=os.devnull, CLOUDSDK_CONFIG=os.devnull
)
os.environ.update(AWS_EC2_METADATA_DISABLED="true", NO_GCE_CHECK="true", GCSFS_NO_TELEMETRY="true")
os.environ.update(AZURE_TOKEN_CREDENTIALS="EnvironmentCredential")
# We use none of it, and it takes seconds to import.
os.environ.update(GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT="false")

# Thousands of small syncs spend half of their time on waiting for a disk.
with contextlib.suppress(OSError, AttributeError):
    memory = os.statvfs("/dev/shm")
    if memory.f_bavail * memory.f_frsize > 4 * 10**9 and not memory.f_flag & (os.ST_NOEXEC | os.ST_RDONLY):
        tempfile.tempdir = os.environ.setdefault("TMPDIR", "/dev/shm")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The frameworks' objects stay for good, and walking them takes seconds."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(50_000)  # for those that are imported later
        gc.enable()


@pytest.fixture(scope="session")
def lasting():
    with contextlib.closing(Lasting()) as lasting:
        yield lasting


@pytest.fixture(autouse=True)
def processes(request, lasting):
    with contextlib.nullcontext() if request.node.get_closest_marker("own_processes") else lasting.lent():
        yield


@pytest.fixture
def new_site():
    """Makes sites on loopback, each with an origin of its own."""
    sites = []

    def make(**options):
        sites.append(Site(**options))
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(new_site):
    return new_site()


@pytest.fixture(scope="session")
def postgres():
    """Gives the URL of a new database that has pgvector."""
    with running_postgres() as new_database:
        yield new_database


@pytest.fixture(scope="session")
def s3_server():
    from s3 import S3Server

    server = S3Server()
    yield server
    server.down()


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """A new bucket, with its endpoint and credentials in the environment."""
    for name, value in s3_server.environment.items():
        monkeypatch.setenv(name, value)
    yield s3_server.new_bucket()
    s3_server.up()


@pytest.fixture
def sshd(tmp_path_factory, monkeypatch):
    """An SFTP server, and a home whose ~/.ssh knows it as `files`."""
    from sshd import Sshd

    server = Sshd(tmp_path_factory.mktemp("home"))
    monkeypatch.setenv("HOME", str(server.home))
    yield server
    server.close()


@pytest.fixture
def new_index(request):
    """Makes an empty index of a kind."""
    from sync import stores

    return functools.partial(stores.make, request)


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("loadstone._net.fetcher._FIRST_BACKOFF", 0.01)
