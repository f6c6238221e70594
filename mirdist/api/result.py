"""What the analyses return, and the one way in which they are run."""

import pandas as pd

from mirdist.engine.driver import run_job
from mirdist.methods.plan import Plan, carry_out
from mirdist.options.shared import ClusterOptions
from mirdist.reporting.summary import summarise
from mirdist.store.results import Store
from mirdist.store.run import Run


class Result:
    """A finished run. Each of its tables is a DataFrame attribute, such as `result.ranking`."""

    def __init__(self, run: Run) -> None:
        self.run = run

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


def run_plan(plan: Plan, options: ClusterOptions) -> Result:
    store = Store.for_writing(options.store) if options.store is not None else None
    run = run_job(carry_out(plan, store), options, holds_gil=plan.holds_gil)
    if store is not None:
        store.remember(run.id)
    return Result(run)
