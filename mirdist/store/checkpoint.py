"""Finished work of an unfinished run, saved in batches and keyed by stage and item."""

import contextlib
import io
import uuid
from collections import defaultdict
from urllib.parse import quote

import numpy as np

from mirdist.store.folder import Folder

Arrays = dict[str, np.ndarray]


class Checkpoint:
    """A process that finishes the same run removes these files, so any may vanish."""

    def __init__(self, folder: Folder, name: str) -> None:
        self._folder = folder
        self._name = name

    def _place(self, stage: str) -> str:
        return f"{self._name}/{quote(stage, safe='')}"

    def is_empty(self) -> bool:
        return not self._folder.files_under(self._name)

    def load(self, stage: str) -> dict[int, Arrays]:
        results: dict[int, Arrays] = defaultdict(dict)
        for file in self._folder.files_under(self._place(stage)):
            with contextlib.suppress(FileNotFoundError):
                batch = np.load(io.BytesIO(self._folder.read(f"{self._place(stage)}/{file}")))
                for key in batch.files:
                    item, name = key.split("/", 1)
                    results[int(item)][name] = batch[key]
        return dict(results)

    def save(self, stage: str, results: dict[int, Arrays]) -> None:
        arrays = {
            f"{item}/{name}": np.asarray(array)
            for item, result in results.items()
            for name, array in result.items()
        }
        if any(array.dtype.hasobject for array in arrays.values()):
            raise TypeError(f"Stage {stage!r} returned Python objects, which need pickle.")
        content = io.BytesIO()
        np.savez(content, **arrays)  # type: ignore[arg-type]
        with contextlib.suppress(FileNotFoundError):
            self._folder.publish(f"{self._place(stage)}/{uuid.uuid4().hex}.npz", content.getvalue())
