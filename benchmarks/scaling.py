"""Every command on small and large inputs that nothing was tuned on, and growth at ten times.

Cold is the CLI's whole process with an empty data cache. Warm is a second call from Python, with
the data prepared and the kernels loaded.
"""

import os
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import mirdist
from benchmarks.measure import MIRDIST, process, real_data
from mirdist.data.simulated.modules import simulate_modules
from mirdist.options.fields import flag_name

SCRATCH = tempfile.TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
TARGETS = {
    "miRTarBase": "targets/miRTarBase_SE_WR_later.csv",
    "miRDB": "predicted/mirdb_hsa.tsv.gz",
}
CLASSES = {"label": "class", "positive": "case"}


@cache
def symbols() -> np.ndarray:
    real = pd.read_csv(real_data() / TARGETS["miRDB"], sep="\t")["gene"].unique()
    return np.random.default_rng(0).permutation(real)


@cache
def table(n_samples: int, n_genes: int, tied: bool = False) -> dict[str, Any]:
    """Correlated genes, a tenth of which differ. Tied values have about a dozen levels a gene."""
    rng = np.random.default_rng(n_samples + n_genes)
    case = np.arange(n_samples) % 2
    values = rng.standard_normal((n_genes, n_samples), np.float32)
    values += 0.6 * rng.standard_normal((20, n_samples), np.float32)[rng.integers(20, size=n_genes)]
    values += np.float32(rng.normal(0, 0.6, n_genes) * (rng.random(n_genes) < 0.1))[:, None] * case
    values += rng.normal(9, 1.5, (n_genes, 1))
    values = np.round(2 * values) / 2 + 0.25 if tied else values.round(3)
    genes = [*symbols()[:n_genes], *(f"GENE{n}" for n in range(n_genes - len(symbols())))]
    names = [f"S{number}" for number in range(n_samples)]
    stem = FOLDER / f"{n_samples}x{n_genes}{'t' * tied}"
    pyarrow.csv.write_csv(pa.table([genes, *values.T], ["gene", *names]), f"{stem}.csv")
    sheet = pd.DataFrame({"sample": names, "class": np.where(case, "case", "control")})
    sheet.to_csv(f"{stem}.samples.csv", index=False)
    return {"data": f"{stem}.csv", "samples": f"{stem}.samples.csv"}


def matched(modules: int, replicates: int) -> dict[str, Any]:
    sizes = {"other_genes": 150 * modules, "other_mirnas": 9 * modules, "replicates": replicates}
    study = simulate_modules(7, modules=modules, **sizes)
    files = {
        name: FOLDER / f"{name}{modules}.csv" for name in ("mrna", "mirna", "samples", "targets")
    }
    for name, path in files.items():
        getattr(study, name).to_csv(path, index=name != "targets")
    return files | {"condition": "condition"}


def timed(command: str, what: str, *arguments: Any, **options: Any) -> None:
    arguments = (*arguments, *([options.pop("data")] if "data" in options else []))
    flags = [word for name, value in options.items() for word in (flag_name(name), value)]
    cold = process([*MIRDIST, command, *arguments, *flags])
    if "out" in options:
        options["out"] = options["out"].with_stem(options["out"].stem + "-again")
    if "store" in options:
        del options["store"]
    elif command == "ingest":
        os.environ["MIRDIST_CACHE"] = tempfile.mkdtemp(dir=FOLDER)
    if command in ("mate", "rce", "activity"):
        mirdist.inspect(arguments[0], samples=options["samples"])
    if command in ("mate", "rce", "activity", "modules"):
        options["quiet"] = True
    start = time.perf_counter()
    getattr(mirdist, command)(*arguments, **options)
    warm = time.perf_counter() - start
    print(
        f"| `{command}` | {what} | {cold.seconds:.1f} | {warm:.2f} | {cold.megabytes:,.0f} |",
        flush=True,
    )


def two_classes(
    command: str, n: int, p: int, targets: str = "", tied: bool = False, **more: Any
) -> None:
    given = table(n, p, tied) | CLASSES | more
    if targets:
        given["targets"] = real_data() / TARGETS[targets]
    shown = [f"{flag_name(name)} {value}" for name, value in more.items() if name != "store"]
    timed(
        command,
        ", ".join(filter(None, [f"{n:,} x {p:,}", targets, "tied" * tied, *shown])),
        **given,
    )


def mate() -> None:
    two_classes("mate", 20, 2000, "miRTarBase", store=FOLDER / "small")
    two_classes("mate", 200, 2000, "miRTarBase")
    two_classes("mate", 200, 2000, "miRTarBase", tied=True)
    two_classes("mate", 200, 2000, "miRTarBase", folds=10)
    two_classes("mate", 2000, 2000, "miRTarBase", folds=10)
    two_classes("mate", 20, 6000, "miRTarBase")
    two_classes("mate", 20, 60_000, "miRTarBase")
    two_classes("mate", 60, 20_000, "miRTarBase")
    two_classes("mate", 60, 20_000, "miRDB", store=FOLDER / "large")
    two_classes("mate", 2000, 60_000, "miRTarBase", folds=10, null_sets=0)


def other_methods() -> None:
    for n, p, more in [
        (20, 2000, {}),
        (200, 20_000, {}),
        (2000, 20_000, {"folds": 2, "clusters": 10}),
    ]:
        two_classes("rce", n, p, **more)
    for n, p, targets in [
        (20, 2000, "miRTarBase"),
        (200, 60_000, "miRDB"),
        (2000, 60_000, "miRDB"),
    ]:
        two_classes("activity", n, p, targets)
    timed("modules", "24 x 1,800 genes and 120 miRNAs", **matched(10, 4))
    timed("modules", "240 x 18,000 genes and 1,200 miRNAs", **matched(100, 40))


def files() -> None:
    for n, p in [(20, 2000), (200, 60_000), (2000, 60_000)]:
        timed("ingest", f"{n:,} x {p:,}", **table(n, p), out=FOLDER / f"{n}.zarr")
        timed("inspect", f"{n:,} x {p:,}", **table(n, p))


def stores() -> None:
    for size, (n, p, targets) in {
        "small": (20, 2000, "miRTarBase"),
        "large": (60, 20_000, "miRDB"),
    }.items():
        store, what = FOLDER / size, f"run of {n:,} x {p:,}, {targets}"
        mirdist.mate(
            **table(n, p),
            **CLASSES,
            targets=real_data() / TARGETS[targets],
            store=store,
            quiet=True,
        )
        timed("runs", what, store)
        timed("predict", what, store, table(n, p)["data"], out=FOLDER / f"{size}.csv")
        timed("report", what, store, out=FOLDER / f"{size}.html")
        timed("export", f"{what}, xlsx", store, out=FOLDER / f"{size}.xlsx")


if __name__ == "__main__":
    os.environ["MIRDIST_CACHE"] = str(FOLDER / "cache")
    mirdist.demo(out=FOLDER / "demo", quiet=True)  # loads the kernels and the libraries
    mirdist.rce(**table(20, 2000), **CLASSES, folds=2, quiet=True)
    print("| Command | Samples x genes | Cold, s | Warm, s | Peak, MB |\n|---|---|---|---|---|")
    for part in (mate, other_methods, files, stores):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
