"""The methods paragraph. Module METHOD has `sentences(run)`, true to the run's parameters."""

from importlib import import_module

from mirdist.reporting.writeup.references import cited_in
from mirdist.store.run import Run


def methods_paragraph(run: Run) -> str:
    return " ".join(filter(None, import_module(f"{__name__}.{run.method}").sentences(run)))


def reference_list(text: str) -> list[str]:
    return [f"{one.entry} doi:{one.doi}" for one in cited_in(text)]
