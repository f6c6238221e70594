"""How an option is declared and checked. Standard library only, so that `--help` is quick."""

import dataclasses
import numbers
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import MISSING, dataclass
from typing import Any, Self

from mirdist.errors import InputError


@dataclass(frozen=True)
class Spec:
    """What an option means and which values it takes."""

    help: str
    kind: type = str  # str, int, float, bool, or `object` for a path, a name or a Python object
    repeats: bool = False
    low: float | None = None
    high: float | None = None
    choices: Sequence[str] = ()  # with kind `object`, Python callers may pass an object instead
    metavar: str | None = None
    positional: bool = False
    in_cli: bool = True
    cli_default: Any = None  # where the CLI's default differs from Python's


def option(default: Any, help: str, kind: type = str, **spec: Any) -> Any:
    """Declare an option. One whose default is `MISSING` is required."""
    declared = Spec(help, kind, **spec)
    return dataclasses.field(
        default=default, kw_only=not declared.positional, metadata={"spec": declared}
    )


def argument(help: str, kind: type = object, default: Any = MISSING, **spec: Any) -> Any:
    """Declare a positional argument."""
    return option(default, help, kind, positional=True, **spec)


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Options:
    """A checked set of options. Repeating ones become tuples, and paths become strings."""

    def __post_init__(self) -> None:
        for name, default, spec in self.declared():
            value = getattr(self, name)
            if spec.repeats:
                given = [] if value is None else value
                given = given if isinstance(given, list | tuple | range) else [given]
                value = tuple(_checked(name, spec, one) for one in given)
            elif value is not None or default is not None:
                value = _checked(name, spec, value)
            object.__setattr__(self, name, value)

    @classmethod
    def declared(cls) -> Iterator[tuple[str, Any, Spec]]:
        """Each option's name, default and declaration."""
        for field in dataclasses.fields(cls):
            yield field.name, field.default, field.metadata["spec"]

    def values_of(self, group: "type[Options]") -> dict[str, Any]:
        """The values of the options that `group`, one of this object's classes, declares."""
        return {name: getattr(self, name) for name, _, _ in group.declared()}

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


_KINDS: dict[type, tuple[str, Callable[[Any], bool]]] = {
    str: ("text", lambda value: isinstance(value, str | numbers.Real)),
    int: ("a whole number", lambda value: _is_number(value) and value % 1 == 0),
    float: ("a number", _is_number),
    bool: ("true or false", lambda value: isinstance(value, bool)),
}


def _checked(name: str, spec: Spec, value: Any) -> Any:
    label = name.upper() if spec.positional else flag_name(name)
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if spec.kind in _KINDS:
        wanted, fits = _KINDS[spec.kind]
        if not fits(value):
            raise InputError(f"{label} must be {wanted}, not {value!r}.")
        value = spec.kind(value)
    if spec.choices and isinstance(value, str):
        if value.strip().lower() not in spec.choices:
            raise InputError(f"{label} must be one of {', '.join(spec.choices)}, not {value!r}.")
        value = value.strip().lower()
    if spec.low is not None and not value >= spec.low:
        raise InputError(f"{label} must be at least {spec.low:,}, not {value:,}.")
    if spec.high is not None and not value <= spec.high:
        raise InputError(f"{label} must be at most {spec.high:,}, not {value:,}.")
    return value
