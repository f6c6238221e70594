"""How a user's scikit-learn object enters a run id."""

import uuid
from typing import Any

import numpy as np


def identity_of(value: Any) -> str:
    """An estimator by class and parameters. What cannot be told apart so is never reused."""
    home = type(value).__module__
    if value is None or isinstance(value, str | int | float | np.number):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(identity_of, value))}]"
    if isinstance(value, dict):
        return identity_of(sorted(value.items(), key=lambda pair: str(pair[0])))
    if hasattr(value, "get_params") and home.startswith(("sklearn.", "sklearn_extra.", "mirdist.")):
        return f"{home}.{type(value).__name__}{identity_of(value.get_params(deep=False))}"
    return f"{type(value).__name__} {uuid.uuid4().hex}"  # its code may change under the same name
