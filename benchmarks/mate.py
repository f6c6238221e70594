"""maTE's whole process beside R's randomForest, ranger and scikit-learn on the same forests."""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import mirdist
from benchmarks.measure import MIRDIST, Measured, best_process, real_data, show
from benchmarks.peers import peer_seconds
from mirdist.engine.driver import run_job
from mirdist.engine.stages import Job
from mirdist.methods.mate.plan import plan_mate
from mirdist.methods.plan import carry_out
from mirdist.options.fields import flag_name
from mirdist.options.mate import MateOptions


def marfan() -> dict[str, Any]:
    tables = real_data() / "geo/tables"
    return {
        "data": tables / "gds2960_marfan.expr.tsv.gz",
        "samples": tables / "gds2960_marfan.samples.tsv",
        "label": "class",
        "positive": "MFS",
        "targets": real_data() / "targets/miRTarBase_SE_WR_7.0.csv",
    }


def five_hundred_samples(folder: Path) -> dict[str, Any]:
    """New samples from a normal law with the means and covariance of each Marfan class."""
    data = mirdist.read(marfan()["data"], samples=marfan()["samples"])
    rng, drawn = np.random.default_rng(0), []
    for level in ("MFS", "non-MFS"):
        real = data.X[(data.obs["class"] == level).to_numpy()]
        mixing = rng.normal(size=(250, len(real))) / np.sqrt(len(real) - 1)
        drawn.append(real.mean(axis=0) + mixing @ (real - real.mean(axis=0)))
    names = pd.Index([f"S{number}" for number in range(500)], name="sample")
    values = pd.DataFrame(np.vstack(drawn).T, data.var_names.rename("gene"), list(names))
    values.round(4).to_csv(folder / "values.tsv", sep="\t")
    sheet = pd.DataFrame({"class": np.repeat(["MFS", "non-MFS"], 250)}, names)
    sheet.to_csv(folder / "samples.tsv", sep="\t")
    return marfan() | {"data": folder / "values.tsv", "samples": folder / "samples.tsv"}


def command(study: dict[str, Any], *more: object, method: str = "mate") -> list[object]:
    flags = [word for k, v in study.items() if k != "data" for word in (flag_name(k), v)]
    return [*MIRDIST, method, study["data"], *flags, *more]


def against_peers(name: str, study: dict[str, Any], target: float, n_forests: int) -> Measured:
    scores = mirdist.mate(**study, paper=True, quiet=True).scores  # compiles, if need be
    ours = best_process(command(study, "--paper", "--workers", 1), cores=1)
    peers = peer_seconds(MateOptions(**study, paper=True).resolved(), scores, n_forests)
    show(f"{name}: forests", 5 * len(scores), "")
    show(f"{name}: mirdist, accuracy {scores['score'].mean():.3f}", ours.seconds, "s")
    for peer, (seconds, accuracy) in peers.items():
        show(f"{name}: {peer}, accuracy {accuracy:.3f}", seconds, "s")
    fastest = min(seconds for seconds, _ in peers.values())
    show(f"{name}: against the fastest", fastest / ours.seconds, "x", at_least=target)
    return ours


def scoring_seconds(workers: int) -> float:
    """From the moment that the scoring stage is handed over until its results are back."""
    options = MateOptions(**marfan(), paper=True, workers=workers, quiet=True)

    def timed(job: Job[Any]) -> Job[float]:
        stage = next(job)
        while not stage.name.startswith("Scoring"):
            stage = job.send((yield stage))
        start = time.perf_counter()
        yield stage
        return time.perf_counter() - start

    return min(run_job(timed(carry_out(plan_mate(options), None)), options) for _ in range(3))


def main() -> None:
    paper = against_peers("Marfan", marfan(), 30, 2000)
    show("Scoring on two workers against one", scoring_seconds(1) / scoring_seconds(2), "x", 1.7)
    default = best_process(command(marfan(), "--workers", 1), cores=1)
    show("Default run, one core", default.seconds, "s")
    show("... against the paper's protocol", default.seconds / paper.seconds, "x", at_most=2.5)
    show("... peak memory", default.megabytes, "MB", at_most=1000)
    show("Default run, two cores", best_process(command(marfan())).seconds, "s")

    predicted = marfan() | {"targets": real_data() / "predicted/targetscan_hsa.tsv.gz"}
    against_peers("TargetScan", predicted, 15, 400)
    with tempfile.TemporaryDirectory() as folder:
        against_peers("500 samples", five_hundred_samples(Path(folder)), 15, 300)


if __name__ == "__main__":
    main()
