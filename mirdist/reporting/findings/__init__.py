"""What a run found, in plain words. Module METHOD has `findings(run) -> Findings`."""

from dataclasses import dataclass, field
from importlib import import_module

import pandas as pd

from mirdist.store.run import Run


@dataclass(frozen=True)
class Findings:
    headline: str  # one sentence that is safe to quote alone
    details: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)  # how far to trust it
    leaders: pd.DataFrame | None = None  # the first few rows and main columns of the main table


def findings_of(run: Run) -> Findings:
    return import_module(f"{__name__}.{run.method}").findings(run)
