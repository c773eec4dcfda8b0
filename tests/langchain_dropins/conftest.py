import warnings

import pytest


@pytest.fixture(scope="session")
def original():
    """The loaders that ours replace."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        from langchain_community import document_loaders

    return document_loaders


@pytest.fixture
def write(tmp_path):
    def write(name, content=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def warned(caplog):
    """Gives the warnings that loadstone has logged so far."""
    return lambda: [record.getMessage() for record in caplog.records if record.name == "loadstone"]
