"""Run ids: the same question always gets the same id."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import numpy as np


def run_id(
    method: str, version: int, dataset: str, parameters: dict[str, Any], content: Iterable[Any]
) -> str:
    """Hash a run's definition. `content` holds strings and arrays, in canonical order."""
    digest = hashlib.sha256(json.dumps([version, dataset, parameters], sort_keys=True).encode())
    for part in map(np.asarray, content):
        digest.update(f"{part.shape}".encode())
        if part.dtype.kind in "biuf":
            digest.update(part.astype("<f8").tobytes())
        else:
            digest.update(json.dumps(part.tolist()).encode())
    return f"{method}-{digest.hexdigest()[:16]}"
