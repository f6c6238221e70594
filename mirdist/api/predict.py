import logging
import os

import pandas as pd

from mirdist.api.command import command
from mirdist.api.runs import stored_run
from mirdist.errors import InputError
from mirdist.methods.predict.apply import apply_model
from mirdist.options.predict import PredictOptions
from mirdist.reporting.output import local_path
from mirdist.reporting.prediction import no_signal_warning, summarise_prediction
from mirdist.reporting.spreadsheet import write_csv
from mirdist.reporting.summary import printable


class Prediction(pd.DataFrame):
    """`sample, label, probability`. `attrs` holds `missing_genes` and, with reasons, `unscored`."""

    def summary(self) -> str:
        return self.attrs["summary"]


@command(PredictOptions)
def predict(options: PredictOptions) -> Prediction:
    """Returns a DataFrame of `sample`, `label` and the `probability` of the positive class."""
    _check_out(options)
    run = stored_run(options)
    applied = apply_model(run, options)
    for warning in filter(None, [no_signal_warning(run), *applied.cautions]):
        logging.getLogger("mirdist").warning(printable(warning))
    if options.out is not None:
        write_csv(applied.table, options.out)
    prediction = Prediction(applied.table)
    prediction.attrs = {
        "missing_genes": applied.missing_genes,
        "unscored": applied.unscored,
        "summary": summarise_prediction(
            run, applied.table, applied.n_genes, applied.cautions, applied.preparation, options.out
        ),
    }
    return prediction


def _check_out(options: PredictOptions) -> None:
    if options.out is None:
        return
    out = local_path(options.out)
    if out.suffix.lower() != ".csv":
        raise InputError(
            f"--out is written as CSV, so its name must end in .csv, not {out.name!r}."
        )
    for source in (options.data, options.samples, options.platform, options.gene_names):
        if isinstance(source, str) and _resolved(source) == _resolved(out):
            raise InputError(f"--out would overwrite the input {source}. Choose another name.")


def _resolved(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(os.path.expanduser(path))  # noqa: PTH111 (Path raises on "~name")
