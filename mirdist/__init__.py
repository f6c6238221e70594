"""Find the microRNAs that explain gene expression data."""

from importlib import import_module
from typing import Any

from mirdist.errors import InputError
from mirdist.options.commands import COMMANDS
from mirdist.version import __version__

# Imported on first use, so that `mirdist --help` loads no scientific package.
_HOMES = {name: name for name in COMMANDS} | {
    "read": "read",
    "open_store": "runs",
    "ModuleSteps": "module_steps",
    "GainRatioForest": "forest",
}
__all__ = ["InputError", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mirdist' has no attribute {name!r}")
    return getattr(import_module(f"mirdist.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
