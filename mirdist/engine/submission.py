"""Turns calls, and the `Shared` values in them, into Dask futures."""

import io
import uuid
import warnings
import weakref
from collections.abc import Callable
from typing import Any

import cloudpickle
import fsspec
from distributed import Client, Future, LocalCluster

from mirdist.engine.stages import Shared
from mirdist.engine.tasks import execute, itself
from mirdist.version import __version__

_SEND_BYTES = 256 * 2**20


class Submitter:
    def __init__(self, client: Client) -> None:
        self.client = client
        self._futures: weakref.WeakKeyDictionary[Shared, Future] = weakref.WeakKeyDictionary()
        self._reachable: dict[str, bool] = {}

    def submit(self, name: str, priority: int, function: Callable[..., Any], *args: Any) -> Future:
        """The call travels as bytes, so the scheduler neither walks nor imports what is in it."""
        needed: dict[Shared, int] = {}
        submitter = self

        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, value: Any) -> int | None:
                if isinstance(value, Shared) and not submitter._is_read_in_place(value):
                    return needed.setdefault(value, len(needed))
                return None

            def reducer_override(self, value: Any) -> Any:
                if isinstance(value, Shared):  # read by the task itself, and dropped after it
                    return value.function, value.args
                return super().reducer_override(value)

        call = io.BytesIO()
        Pickler(call).dump((function, args))
        dependencies = [self._future(shared, priority) for shared in needed]
        needed.clear()  # the class above would keep them, and so their data, until it is collected
        with warnings.catch_warnings():
            # Deliberate: scattered data is lost with its worker, and a task is run again.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(
                execute,
                __version__,
                call.getvalue(),
                *dependencies,
                key=f"{name}-{uuid.uuid4().hex}",
                priority=priority,
            )

    def _future(self, shared: Shared, priority: int) -> Future:
        if shared not in self._futures:
            call = (shared.function, *shared.args)
            if shared.reads is not None:
                call = (itself, shared.function(*shared.args))
            self._futures[shared] = self.submit("shared", priority, *call)
        return self._futures[shared]

    def _is_read_in_place(self, shared: Shared) -> bool:
        if shared.reads is None:
            return False
        if shared.reads not in self._reachable:
            self._reachable[shared.reads] = self._ask_workers(shared.reads)
        return self._reachable[shared.reads]

    def _ask_workers(self, url: str) -> bool:
        """Whether tasks can read `url`: every worker must see it."""
        if isinstance(self.client.cluster, LocalCluster):
            return True
        if "file" in fsspec.url_to_fs(url)[0].protocol and not _is_large(url):
            return False  # cheap to send, and a worker that joins later may lack the folder
        answers = self.client.run(_exists, url, on_error="return")
        return bool(answers) and all(answer is True for answer in answers.values())


def _is_large(url: str) -> bool:
    fs, path = fsspec.url_to_fs(url)
    return fs.du(path) > _SEND_BYTES


def _exists(url: str) -> bool:
    fs, path = fsspec.url_to_fs(url)
    return fs.exists(path)
