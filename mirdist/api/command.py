"""Turns a function of an options object into a public function of keywords."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from mirdist.options.fields import Options

P = ParamSpec("P")
Given = TypeVar("Given", bound=Options)
Returned = TypeVar("Returned")


def command(
    options: Callable[P, Given],
) -> Callable[[Callable[[Given], Returned]], Callable[P, Returned]]:
    """Give the function the signature, checks and documentation of the class `options`.

    The CLI prints what it returns: `summary()` of an object, or a DataFrame as a table.
    """

    def decorate(function: Callable[[Given], Returned]) -> Callable[P, Returned]:
        def public(*args: P.args, **kwargs: P.kwargs) -> Returned:
            return function(options(*args, **kwargs))

        public.__name__ = public.__qualname__ = function.__name__
        public.__module__ = function.__module__
        public.__doc__ = _docstring(options, function)
        plain = [
            parameter.replace(annotation=parameter.empty)
            for parameter in inspect.signature(options).parameters.values()
        ]
        public.__signature__ = inspect.Signature(plain)  # type: ignore[attr-defined]
        return public

    return decorate


def _docstring(options: Any, function: Callable[..., Any]) -> str:
    parameters = [
        f"{name}{' : ' + ' | '.join(spec.choices) if spec.choices else ''}\n"
        + textwrap.indent(spec.help + " One value or a list." * spec.repeats, "    ")
        for name, _, spec in sorted(options.declared(), key=lambda one: not one[2].positional)
    ]
    parts = [inspect.getdoc(options), inspect.getdoc(function)]
    return "\n\n".join([*filter(None, parts), "\n".join(["Parameters", "-" * 10, *parameters])])
