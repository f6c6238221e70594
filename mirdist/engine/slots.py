"""A semaphore that all the tasks on a cluster share."""

import contextlib
from functools import lru_cache


class ClusterSlots:
    """The scheduler takes back the slots of a worker that is lost."""

    def __init__(self, name: str, count: int) -> None:
        from distributed import Semaphore

        self._semaphore = Semaphore(count, name)

    def acquire(self) -> None:
        self._semaphore.acquire()

    def release(self) -> None:
        with contextlib.suppress(RuntimeError):  # the cluster has closed since
            self._semaphore.release()


def cluster_slots(name: str, count: int) -> ClusterSlots:
    """To be called in a task."""
    from distributed import get_worker

    return _of_worker(get_worker().id, name, count)


@lru_cache(maxsize=16)
def _of_worker(_worker: str, name: str, count: int) -> ClusterSlots:
    return ClusterSlots(name, count)  # each has a timer that never stops
