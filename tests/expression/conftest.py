import pytest

from tests.support.geo_server import geo_server


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MIRDIST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("mirdist.data.io.download.FIRST_WAIT", 0)
    return tmp_path / "cache"


@pytest.fixture
def write(tmp_path):
    def written(content, name="data.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return written


@pytest.fixture
def geo(monkeypatch):
    with geo_server(monkeypatch) as server:
        yield server
