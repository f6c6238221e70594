"""What the analyses return, and the one way in which they are run."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from mirdist.engine.driver import run_job
from mirdist.methods.plan import Plan, carry_out
from mirdist.options.shared import ClusterOptions
from mirdist.reporting.screen_run import with_store
from mirdist.reporting.summary import summarise
from mirdist.store.results import Store
from mirdist.store.run import Run

if TYPE_CHECKING:
    from mirdist.reporting.figures import Plots


class Result:
    """A finished run. Each of its tables is a DataFrame attribute, such as `result.ranking`."""

    def __init__(self, run: Run, store: Store | None = None) -> None:
        self.run = run
        self.store: Any = store  # a screen's figures and report also read its datasets' runs

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name == "run" or name not in self.run.table_names:
            raise AttributeError(f"This result has no table or attribute {name!r}.")
        table = self.run.table(name)
        setattr(self, name, table)
        return table

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.run.table_names]

    def summary(self) -> str:
        """The finding, how far to trust it, and what was done to the data."""
        return summarise(self.run)

    def __repr__(self) -> str:
        return self.summary()

    # What follows imports matplotlib, Jinja or openpyxl, which a plain run does without.

    def _repr_html_(self) -> str:
        from mirdist.reporting.page import card_html

        return card_html(self.run)

    @property
    def plot(self) -> "Plots":
        """The figures, such as `result.plot.ranking()`. Each returns matplotlib axes."""
        from mirdist.reporting.figures import Plots

        return Plots(with_store(self.run, self.store))

    def report(self, out: str | os.PathLike[str]) -> Path:
        """Write one HTML page with the finding, figures, tables and methods."""
        from mirdist.reporting.publishing import write_report

        return write_report(with_store(self.run, self.store), out)

    def export(self, out: str | os.PathLike[str]) -> Path:
        """Write a workbook (.xlsx), a network (.graphml) or a folder of CSV files."""
        from mirdist.reporting.publishing import write_export

        return write_export(with_store(self.run, self.store), out)


def run_plan(plan: Plan, options: ClusterOptions) -> Result:
    store = Store.for_writing(options.store) if options.store is not None else None
    run = run_job(carry_out(plan, store), options, holds_gil=plan.holds_gil)
    if store is not None:
        store.remember(run.id)
    return Result(run)
