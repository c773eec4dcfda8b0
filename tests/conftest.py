import functools
import os

import pytest
from hypothesis import HealthCheck, settings
from postgres import running_postgres
from sites import Site

# Before any framework is imported.
os.environ.update(HAYSTACK_TELEMETRY_ENABLED="False", ANONYMIZED_TELEMETRY="False", LANGSMITH_TRACING="false")
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
    del os.environ[name]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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


@pytest.fixture
def new_index(request):
    """Makes an empty index of a kind."""
    from sync import stores

    return functools.partial(stores.make, request)


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("loadstone._net.fetcher._FIRST_BACKOFF", 0.01)
