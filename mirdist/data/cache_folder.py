"""Where downloads and prepared tables are kept."""

import atexit
import functools
import logging
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs

DOWNLOADS, PREPARED = "downloads", "expression"


def cache_root() -> Path:
    chosen = os.environ.get("MIRDIST_CACHE") or platformdirs.user_cache_dir("mirdist")
    return Path(chosen).expanduser().absolute()


def writable_path(section: str, name: str) -> Path:
    """Where to put an entry: in the cache, or in a temporary folder if that is not writable."""
    try:
        (cache_root() / section).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=cache_root() / section):
            return cache_root() / section / name
    except OSError:
        return _stand_in(cache_root()) / name


@functools.cache
def _stand_in(root: Path) -> Path:
    logging.getLogger("mirdist").warning(
        "The cache %s is not writable, so nothing is kept for the next run. "
        "Set MIRDIST_CACHE to another folder.",
        root,
    )
    folder = tempfile.mkdtemp(prefix="mirdist-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
