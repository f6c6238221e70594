import os

import numpy as np
import psutil
import pytest

from mirdist.engine.driver import Engine, run_job
from mirdist.engine.stages import Shared, Stage
from mirdist.options.shared import ClusterOptions
from mirdist.store.results import Store

QUIET = ClusterOptions(quiet=True, workers=2)


def stage_of(*args, **kwargs):
    return (yield Stage("work", *args, **kwargs))


def test_results_come_in_order_and_a_shared_value_is_computed_once(tmp_path):
    def base():
        with (tmp_path / "calls").open("a") as calls:
            calls.write("x")
        return 100

    shared = Shared(lambda value: value + 1, Shared(base))
    job = stage_of(lambda a, b, item: a + b[0] + item, range(30), (shared, [5]), 0.02)
    assert run_job(job, QUIET) == list(range(106, 136))
    assert (tmp_path / "calls").read_text() == "x"


def test_a_stage_without_items_needs_no_cluster():
    nowhere = ClusterOptions(quiet=True, scheduler="tcp://127.0.0.1:9")
    assert run_job(stage_of(abs, []), nowhere) == []


def test_a_tasks_error_is_raised_in_its_own_job_only():
    def job(divisor):
        try:
            return (yield Stage("work", lambda item: 6 / item, [1, divisor]))
        except ZeroDivisionError:
            return "failed"

    with Engine(QUIET) as engine:
        assert dict(engine.run_many(map(job, [2, 0, 3]), 3)) == {0: [6, 3], 1: "failed", 2: [6, 2]}


def test_saved_items_are_not_computed_again(tmp_path):
    checkpoint = Store.for_writing(str(tmp_path)).checkpoint("run")
    checkpoint.save("work", {1: {"value": np.array([-1])}, 3: {"value": np.array([-3])}})
    job = stage_of(lambda item: {"value": np.array([item])}, range(5), checkpoint=checkpoint)
    assert [found["value"][0] for found in run_job(job, QUIET)] == [0, -1, 2, -3, 4]
    assert sorted(checkpoint.load("work")) == [0, 1, 2, 3, 4]


def test_the_local_cluster_listens_on_loopback_only_and_wants_a_certificate():
    from distributed import Client

    def listening():
        connections = psutil.Process().net_connections()
        return {one.laddr for one in connections if one.status == psutil.CONN_LISTEN}

    before = listening()
    with Engine(QUIET) as engine:
        address = engine.client.scheduler.address
        assert {one.ip for one in listening() - before} == {"127.0.0.1"}
        with pytest.raises(OSError):
            Client(address.replace("tls://", "tcp://"), timeout=1)
    assert listening() <= before


def test_loops_that_hold_the_gil_get_processes_only_where_allowed():
    def worker_pid(**options):
        job = stage_of(lambda item: os.getpid(), [0])
        return run_job(job, QUIET.replace(**options), holds_gil=True)[0]

    assert worker_pid() == os.getpid() != worker_pid(processes=True)
