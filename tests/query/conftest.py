import pytest

from agentboundary.query import cached_database, index


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """The folder of the cache, under a name that DuckDB could take for a pattern, or for a partition."""
    base = tmp_path_factory.mktemp("cache") / "it's [a]=b*"
    monkeypatch.setenv("XDG_CACHE_HOME", str(base))
    return base / "agentboundary" / "queries"


@pytest.fixture
def as_large(monkeypatch):
    """Makes any evidence count as large in this process, and a few receipts fill a block."""
    monkeypatch.setattr(index, "SMALL_BYTES", 0)
    monkeypatch.setattr(cached_database, "BLOCK_BYTES", 8000)
    monkeypatch.setattr(cached_database, "_MOST_WORKERS", 1)


@pytest.fixture(params=["small", "large"])
def either_size(request):
    if request.param == "large":
        request.getfixturevalue("as_large")
