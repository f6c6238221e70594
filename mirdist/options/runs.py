from dataclasses import dataclass

from mirdist.options.fields import Options, argument


@dataclass(frozen=True)
class RunsOptions(Options):
    """List the finished runs in a results store."""

    store: str = argument("Results store.", str)
