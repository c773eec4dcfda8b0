import asyncio

import pytest


@pytest.fixture
def warnings(caplog):
    """What loadstone has logged so far, at warning level or above."""
    return lambda: [
        record.getMessage()
        for record in caplog.records
        if record.name == "loadstone" and record.levelno >= 30
    ]


@pytest.fixture(params=["run", "run_async"])
def call(request):
    """Runs a component, by each of its two methods in turn."""

    async def run_async(component, inputs):
        try:
            return await component.run_async(**inputs)
        finally:
            if hasattr(component, "close_async"):
                await component.close_async()

    def run(component, **inputs):
        if request.param == "run_async":
            return asyncio.run(run_async(component, inputs))
        try:
            return component.run(**inputs)
        finally:
            if hasattr(component, "close"):
                component.close()

    return run


@pytest.fixture(autouse=True)
def quick_clients(monkeypatch):
    """Each httpx client would otherwise load all the public certificates, which no test here needs."""
    monkeypatch.setenv("SSL_CERT_DIR", "/nonexistent")
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
