"""Numba settings for every kernel."""

import contextlib
import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **settings: Any) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    # Numba notices a change to the kernel's own file only, and names the cache by `__qualname__`.
    function.__qualname__ += "_" + _source_hash(Path(function.__code__.co_filename))
    compiled = numba.njit(nogil=True, error_model="numpy", **settings)(function)
    with contextlib.suppress(RuntimeError):  # no folder can be written: compile in every process
        compiled.enable_caching()
    return cast(Function, compiled)


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so spends no time on counting references."""
    return kernel(function, _nrt=False)


def bare_helper(function: Function) -> Function:
    """A part of a bare kernel. LLVM inlines it, which compiles far quicker than Numba's way."""
    settings: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(forceinline=True, error_model="numpy", **settings)(function))


@cache
def _source_hash(module: Path) -> str:
    """Of a kernel module and the kernel modules that it imports."""
    source = module.read_text("utf-8")
    imported = re.findall(r"^from mirdist\.kernels\.(\w+) import", source, re.MULTILINE)
    hashes = [_source_hash(Path(__file__).with_name(f"{name}.py")) for name in imported]
    return hashlib.sha256("".join([source, *hashes]).encode()).hexdigest()[:8]


def inlined(function: Function) -> Function:
    """A small helper that is compiled into the kernels that call it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


class _CompileNotice(event.Listener):
    """Says once why the first run is slow."""

    given = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__
        if not self.given and module.startswith(__package__):
            self.given = True
            logging.getLogger("mirdist").warning(
                "Compiling kernels for this CPU. This takes up to a minute, on the first run only."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
