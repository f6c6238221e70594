from pathlib import Path

from mirdist.api.command import command
from mirdist.api.result import Result
from mirdist.api.runs import open_store, stored_run
from mirdist.options.report import ReportOptions
from mirdist.options.shared import StoredRunOptions
from mirdist.store.results import Store


@command(ReportOptions)
def report(options: ReportOptions) -> Path:
    """Returns the path of the page."""
    return stored_result(options).report(options.out)


def stored_result(options: StoredRunOptions) -> Result:
    """The run that STORE and --run name, with its store."""
    if isinstance(options.store, Result):
        return options.store
    store = options.store if isinstance(options.store, Store) else open_store(options.store)
    return Result(stored_run(options.replace(store=store)), store)
