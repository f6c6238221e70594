"""Runs a whole job in the calling thread, such as inside one task."""

import io
import pickle
import weakref
from typing import Any

import cloudpickle
import numpy as np

from mirdist.engine.stages import Job, Returned, Shared
from mirdist.engine.tasks import each


def run_inline(job: Job[Returned]) -> Returned:
    computed: weakref.WeakKeyDictionary[Shared, Any] = weakref.WeakKeyDictionary()
    results: Any = None
    while True:
        try:
            stage = job.send(results)
        except StopIteration as finished:
            return finished.value
        results = each(*_resolved((stage.function, stage.shared, list(stage.items)), computed))


def _resolved(call: Any, computed: "weakref.WeakKeyDictionary[Shared, Any]") -> Any:
    """The call as a task would get it: a copy, with its value in place of each `Shared`."""
    kept: list[Any] = []

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if isinstance(value, Shared):
                if value not in computed:
                    function, args = _resolved((value.function, value.args), computed)
                    computed[value] = function(*args)
                value = computed[value]
            elif not isinstance(value, np.ndarray):  # tasks are pure, so arrays need no copy
                return None
            kept.append(value)
            return len(kept) - 1

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, pid: int) -> Any:
            return kept[pid]

    content = io.BytesIO()
    Pickler(content).dump(call)
    content.seek(0)
    try:
        return Unpickler(content).load()
    finally:
        kept.clear()  # the classes above would hold it until the next garbage collection
