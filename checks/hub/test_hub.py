"""A screen from a notebook kernel on JupyterHub, on a Dask Gateway cluster."""

import contextlib
import json
import secrets
import sys
from pathlib import Path

import psutil

import mirdist
from checks.cluster.hosts import ROOT, START, Network
from tests.support import screens

HERE = Path(__file__).parent
CELLS = [
    """
import mirdist
from dask_gateway import Gateway

cluster = Gateway("http://127.0.0.1:8010", auth="jupyterhub").new_cluster()
cluster.scale(2)
client = cluster.get_client()
client.wait_for_workers(2)
""",
    """
from distributed import get_task_stream

with get_task_stream(client) as stream:
    result = mirdist.screen("FOLDER/catalog.yaml", store="FOLDER/from-hub", client=client)
print("workers used:", len({task["worker"] for task in stream.data}), client.scheduler.address)
result
""",
    "cluster.shutdown()",
]


def stop_family(process):
    """The hub and the gateway start their children in sessions of their own."""
    with contextlib.suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.child.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()


def test_a_notebook_runs_a_screen_on_a_gateway_cluster(tmp_path):
    with Network(tmp_path) as network:
        folder, table = network.private, screens.targets()
        studies = [screens.dataset(n, table, ["hsa-miR-2"]) for n in range(4)]
        entries = [screens.as_files(folder, f"d{n}", *one) for n, one in enumerate(studies)]
        screens.write_catalog(folder, entries, table, methods=["mate", "activity"], **screens.QUICK)
        network.environment |= {
            "GATEWAY_TOKEN": secrets.token_hex(32),
            "DEPLOYED_CONFIG": str(ROOT / "deploy" / "jupyterhub_config.py"),
            "MIRDIST_HUB_USERS": "ada",
            "HOME": str(folder),
        }
        hub = network.start("client", START, "jupyterhub", "--config", HERE / "hub_config.py")
        gateway = network.start("client", "dask-gateway-server", "-f", HERE / "gateway_config.py")
        network.callback(stop_family, hub)
        network.callback(stop_family, gateway)
        hub.says("JupyterHub is now running")
        gateway.says("Dask-Gateway server started")
        cells = json.dumps([cell.replace("FOLDER", str(folder)) for cell in CELLS])
        password = tmp_path / "secrets" / "hub-password"
        shown = network.run("client", sys.executable, HERE / "visit.py", password, cells)
        network.run("client", "mirdist", "screen", "catalog.yaml", "--store", "alone")

    assert "wrong password: 403" in shown
    assert "unlisted user: 403" in shown
    assert "workers used: 2 gateway://" in shown
    assert "<progress" in shown
    assert "4 of 4 datasets finished" in shown
    stores = (mirdist.open_store(folder / name) for name in ("from-hub", "alone"))
    screens.assert_same_stores(*map(screens.all_tables, stores))
