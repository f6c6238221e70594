import pytest
from distributed import Client, LocalCluster

from tests.support.geo_server import geo_server


@pytest.fixture(scope="package")
def remote():
    """A client that does not know that its workers are on this machine, and so sends files."""
    settings = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "memory_limit": 0}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=2, dashboard_address="127.0.0.1:0", **settings
        ) as cluster,
        Client(cluster.scheduler_address, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def geo(monkeypatch, tmp_path):
    monkeypatch.setenv("MIRDIST_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("mirdist.data.io.ncbi.SECONDS_HELD", 0)
    with geo_server(monkeypatch) as server:
        yield server
