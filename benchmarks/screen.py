"""What a screen costs the workers, the scheduler and the client, and what follows for a large one.

The scheduler, each worker and the client are processes of their own, as on a real cluster.
"""

import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from dask.system import CPU_COUNT
from distributed import Client, Security

import mirdist
from benchmarks.measure import best_call, process, real_data, show
from tests.support import screens
from validation.datasets import DATASETS, MIRTARBASE

SMALL = {"n_samples": 30, "n_genes": 1000}
SMALL_SETTINGS = {"folds": 10, "null_sets": 100}
REAL = ("gds2960_marfan", "gds2545_prostate", "gds2520_squamous", "gds2735_melanoma")
N_RUNS, N_DATASETS, N_CORES = 5000, 4000, 256
NCBI_REQUESTS_A_SERIES, NCBI_REQUESTS_A_SECOND = 2, 3
IDLE_SECONDS = 3
START = Path(__file__).parents[1] / "deploy" / "start.sh"
ADDRESS = "tls://127.0.0.1:8786"
CLIENT = """
import sys, time, mirdist, mirdist.api.screen, mirdist.methods.mate.plan, mirdist.engine.cluster
wall, cpu = time.perf_counter(), time.process_time()
result = mirdist.screen(sys.argv[1], store="store", scheduler=sys.argv[2], only=sys.argv[3:])
assert result.exit_status == 0, result
print(time.perf_counter() - wall, time.process_time() - cpu)
"""


@dataclass(frozen=True)
class Cost:
    """Seconds and tasks are a dataset's."""

    busy: float
    worker: float
    scheduler: float
    client: float
    tasks: float
    scheduler_megabytes: float
    client_megabytes: float


@contextlib.contextmanager
def cluster(folder):
    subprocess.run([START.with_name("make-secrets.sh"), folder / "secrets"], check=True)
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    os.environ |= {"MIRDIST_SECRETS": str(folder / "secrets"), "MIRDIST_PROCESSES": "1"}
    commands = [["scheduler"], *[["worker", ADDRESS, "--no-nanny"]] * CPU_COUNT]
    children = [
        subprocess.Popen([START, *words, "--host", "127.0.0.1"], stderr=subprocess.DEVNULL)
        for words in commands
    ]
    keys = {"tls_ca_file": "ca.pem", "tls_client_cert": "node.pem"}
    security = Security(**{name: str(folder / "secrets" / file) for name, file in keys.items()})
    try:
        with Client(ADDRESS, security=security) as client:
            client.wait_for_workers(CPU_COUNT)
            yield client, psutil.Process(children[0].pid)
    finally:
        for child in children:
            child.kill()
            child.wait()


def totals(client, scheduler):
    def of_worker(dask_worker):
        in_tasks = {("thread-cpu", "seconds"), ("thread-noncpu", "seconds")}
        spent = dask_worker.digests_total.items()
        seconds = sum(value for key, value in spent if key[-2:] in in_tasks)
        return seconds, dask_worker.state.executed_count

    seconds, tasks = map(sum, zip(*client.run(of_worker).values(), strict=True))
    return seconds, tasks, sum(scheduler.cpu_times()[:2])


def cost_of(client, scheduler, catalog, n_datasets, *only):
    resting = totals(client, scheduler)
    time.sleep(IDLE_SECONDS)  # heartbeats cost the scheduler the same with or without work
    before = totals(client, scheduler)
    idle_share = (before[2] - resting[2]) / IDLE_SECONDS
    ran = process([START, sys.executable, "-c", CLIENT, catalog, ADDRESS, *only])
    worker, tasks, scheduling = np.subtract(totals(client, scheduler), before)
    wall, own = map(float, ran.stdout.split())
    scheduling -= idle_share * ran.seconds
    each = np.array([worker, scheduling, own, tasks]) / n_datasets
    memory = scheduler.memory_info().rss / 2**20, ran.megabytes
    return Cost(worker / wall / CPU_COUNT, *each, *memory)


def small_screens(folder, measure):
    table = screens.targets(SMALL["n_genes"], 100)
    entries = [
        screens.as_files(folder, f"d{n:03}", *screens.dataset(n, table, ["hsa-miR-2"], **SMALL))
        for n in range(200)
    ]
    catalog = screens.write_catalog(folder, entries, table, **SMALL_SETTINGS)
    measure(catalog, 10, "d00?")  # loads the workers' modules and kernels
    few, many = measure(catalog, 20, "d0[01]?"), measure(catalog, 200)
    show("Workers busy over 200 small datasets", 100 * many.busy, "%", at_least=90)
    show("Worker time a small dataset", many.worker, "s")
    for part in ("client", "scheduler"):
        sizes = [getattr(cost, f"{part}_megabytes") for cost in (few, many)]
        show(f"Memory of the {part}, 200 datasets", sizes[1], "MB")
        show(f"Memory of the {part}, 200 against 20", sizes[1] / sizes[0], "x", at_most=1.1)


def large_screen(folder, measure):
    """Three times four real tables at default settings: most run as one task, as they would."""
    options = [DATASETS[name].options(real_data()) for name in REAL]
    entries = [one | {"name": f"{one['name']}-{n}"} for n in range(3) for one in options]
    defaults = {"targets": str(real_data() / MIRTARBASE)}
    catalog = folder / "real.yaml"
    catalog.write_text(screens.as_yaml({"defaults": defaults, "datasets": entries}))
    cost = measure(catalog, len(entries))
    show("Worker time a real dataset, default mate", cost.worker, "s")
    show("Tasks a real dataset", cost.tasks, "")
    show("Scheduler time a real dataset", 1000 * cost.scheduler, "ms")
    show("Client time a real dataset", 1000 * cost.client, "ms")
    bounds = {
        f"{N_CORES} cores": cost.worker / N_CORES,
        "the scheduler": cost.scheduler,
        "the client": cost.client,
        "NCBI's rate, if downloaded": NCBI_REQUESTS_A_SERIES / NCBI_REQUESTS_A_SECOND,
    }
    show(f"{N_DATASETS:,} datasets: work", N_DATASETS * cost.worker / 3600, "core-hours")
    for limit, seconds in bounds.items():
        show(f"{N_DATASETS:,} datasets: time set by {limit}", N_DATASETS * seconds / 60, "min")
    show("Cores at which the scheduler is the limit", cost.worker / cost.scheduler, "")
    show("Cores at which the client is the limit", cost.worker / cost.client, "")


def many_runs(folder):
    """Copies of one real run's files, under other ids."""
    options = DATASETS[REAL[0]].options(real_data()) | {"targets": real_data() / MIRTARBASE}
    run = mirdist.mate(**options, folds=5, store=folder / "many", quiet=True).run
    for table in ("ranking", "runs"):
        for number in range(1, N_RUNS):
            top = folder / "many" / table
            shutil.copytree(top / f"run={run.id}", top / f"run=mate-{number}")

    def read():
        wanted = {"columns": ["run", "rank"], "filters": [("mirna", "==", "hsa-miR-21-5p")]}
        assert len(mirdist.open_store(folder / "many").table("ranking", **wanted)) == N_RUNS

    show(f"One miRNA's rank across {N_RUNS:,} runs", best_call(read, 2), "s", at_most=5)


def main():
    real_data()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["MIRDIST_CACHE"] = str(folder / "cache")
        many_runs(folder)
        with cluster(folder) as running:
            small_screens(folder, partial(cost_of, *running))
            large_screen(folder, partial(cost_of, *running))


if __name__ == "__main__":
    main()
