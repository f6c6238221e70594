"""A screen's run together with its store, which holds the runs of its datasets."""

from dataclasses import dataclass

import pandas as pd

from mirdist.errors import InputError
from mirdist.store.results import Store
from mirdist.store.run import Run


@dataclass(frozen=True)
class ScreenRun(Run):
    store: Store | None

    def done(self, method: str | None = None) -> pd.DataFrame:
        """The finished rows of the table `screen`."""
        table = self.table("screen")
        table = table[table["status"] == "done"]
        return table if method is None else table[table["method"] == method]

    def across(
        self, rows: pd.DataFrame, name: str, columns: list[str], mirnas: list[str] | None = None
    ) -> pd.DataFrame:
        """One table of the runs that `rows` name, with a column `dataset` in front."""
        if self.store is None:
            raise InputError(
                "This needs the screen's store. Use mirdist.report(STORE, out=...) or "
                "mirdist.export(STORE, out=...)."
            )
        filters = None if mirnas is None else [("mirna", "in", mirnas)]
        table = self.store.table(name, list(rows["dataset_run"]), ["run", *columns], filters)
        datasets = rows[["dataset", "dataset_run"]].rename(columns={"dataset_run": "run"})
        return datasets.merge(table, on="run").drop(columns="run")


def with_store(run: Run, store: Store | None) -> Run:
    return ScreenRun(**vars(run), store=store) if run.method == "screen" else run
