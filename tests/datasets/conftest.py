import json

import pytest

from workbench.core.specs import DataSpec
from workbench.datasets import catalog
from workbench.datasets.loading import load


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    """A test that reaches for a catalog set by mistake fails without opening a connection."""
    monkeypatch.setattr(catalog, "BASE_URL", "nowhere://catalog")


@pytest.fixture
def save(tmp_path):
    """Write bytes, text, or anything else as JSON."""

    def save(content, name=None):
        path = tmp_path / (name or ("data.csv" if isinstance(content, str | bytes) else "data.json"))
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save):
    def read(content, name=None, **spec):
        return load(DataSpec(str(save(content, name)), **spec))

    return read


@pytest.fixture
def rows():
    """A data set as (context, response, rating) in the order of its items."""
    return lambda data: [(item.context, r.text, r.rating) for item in data.items for r in item.responses]
