"""Numba settings for every kernel."""

import contextlib
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # no folder can be written: compile in every process
        compiled.enable_caching()
    return cast(Function, compiled)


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
