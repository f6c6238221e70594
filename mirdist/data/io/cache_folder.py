"""Where downloads and prepared tables are kept."""

import atexit
import contextlib
import functools
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

import platformdirs

DOWNLOADS, PREPARED = "downloads", "expression"
_passing: ContextVar[tuple[Path, list[Path]] | None] = ContextVar("passing", default=None)


def cache_root() -> Path:
    chosen = os.environ.get("MIRDIST_CACHE") or platformdirs.user_cache_dir("mirdist")
    return Path(chosen).expanduser().absolute()


@contextlib.contextmanager
def passing_through(scratch: Path) -> Iterator[list[Path]]:
    """In this thread, prepare tables in `scratch`, and list the downloads that are new."""
    fetched: list[Path] = []
    token = _passing.set((scratch, fetched))
    try:
        yield fetched
    finally:
        _passing.reset(token)


def section_folder(section: str) -> Path:
    passing = _passing.get()
    return (passing[0] if passing and section == PREPARED else cache_root()) / section


def writable_path(section: str, name: str) -> Path:
    """Where to put an entry: in the cache, or in a temporary folder if that is not writable."""
    folder = section_folder(section)
    if section == DOWNLOADS and (passing := _passing.get()):
        passing[1].append(folder / name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder):
            return folder / name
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
