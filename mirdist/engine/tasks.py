"""What runs on a worker. A scheduler imports this module too, so it stays light."""

import io
import pickle
from collections.abc import Callable, Sequence
from typing import Any

from mirdist.version import __version__


class ClusterError(OSError):
    """The cluster, and not a dataset, is at fault."""


def wrong_version(worker: object, theirs: object, ours: str) -> str:
    return (
        f"Worker {worker} has mirdist {theirs}, and this client has {ours}. "
        "Install the same version on every machine."
    )


def execute(version: str, call: bytes, *shared: Any) -> Any:
    """Run a pickled call, in which numbered references stand for the values in `shared`."""
    if version != __version__:  # a worker may join after the check at connection
        from distributed import get_worker

        raise ClusterError(wrong_version(get_worker().name, __version__, version))

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, pid: int) -> Any:
            return shared[pid]

    function, args = Unpickler(io.BytesIO(call)).load()
    return function(*args)


def each(function: Callable[..., Any], shared: Sequence[Any], items: Sequence[Any]) -> list[Any]:
    return [function(*shared, item) for item in items]


def itself(value: Any) -> Any:
    return value
