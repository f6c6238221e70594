"""What a `modules` run found."""

from typing import Any

import pandas as pd

from mirdist.reporting.findings import Findings
from mirdist.store.run import Run

_ALPHA = 0.05
_LEADERS = 10
_SIDES = {"gene": "Genes", "mirna": "miRNAs"}
_TESTS = {
    "within": "shuffles of the miRNAs' {points} within each condition",
    "across": "shuffles of the miRNAs' {points}",
    "rotations": "random rotations of the miRNAs' {points}",
}


def findings(run: Run) -> Findings:
    modules, notes = run.table("modules"), run.notes
    called = modules[modules["called"]]
    details = [_pairing(run), *_clusterings(run.table("clusterings"))]
    steps = _steps(run)
    if called.empty:
        emptied = next(step for step in steps if not step[1])
        headline = f"No module was called: {emptied[2]}."
        details += ["Left after each step:", *(f"{left:>9,}  {what}" for what, left, _ in steps)]
    else:
        headline = _headline(run, called)
        details.append(
            f"Of {notes['candidates']:,} candidates, {notes['passed_bootstrap']:,} pass the "
            "paper's bootstrap"
            + ("." if run.parameters["paper"] else f" and {notes['passed']:,} also have q <= 0.05.")
        )
    details += _enrichment(run)
    return Findings(headline, details, _cautions(run, called), _leaders(called))


def _headline(run: Run, called: pd.DataFrame) -> str:
    mirnas, genes = (called[column].explode().nunique() for column in ("mirnas", "genes"))
    count = "1 module links" if len(called) == 1 else f"{len(called):,} modules link"
    way = "with or against" if run.parameters["direction"] == "both" else "against"
    basis = "by the paper's test alone" if run.parameters["paper"] else "at q <= 0.05"
    if run.notes["pairing"]["test"] != "within":
        held = (called["q_within"] <= _ALPHA).sum()
        basis += f" ({held:,} shown to do more than follow the conditions)"
    swapped = run.notes.get("swapped")
    by_chance = f"; swapped miRNA profiles give {swapped['modules']:.1f}" if swapped else ""
    pairs = run.table("pairs")
    moving = pairs.loc[
        pairs["module"].isin(called["module"]) & pairs["associated"], "gene"
    ].nunique()
    return (
        f"{count} {mirnas:,} miRNA{'s' * (mirnas > 1)} to {genes:,} predicted targets, {basis}"
        f"{by_chance}. Taken alone, {moving:,} of those genes move {way} one of their miRNAs."
    )


def _pairing(run: Run) -> str:
    pairing, lag = run.notes["pairing"], run.parameters["lag"]
    text = f"Slopes are over {pairing['n']:,} {pairing['points']}"
    if lag:
        text += f", with genes {lag} time point{'s' * (lag > 1)} after miRNAs"
    if pairing["test"] is None:
        return f"{text}; that is too few to shuffle."
    test = _TESTS[pairing["test"]].format(points=pairing["points"])
    return f"{text}; p and q come from {test}."


def _clusterings(clusterings: pd.DataFrame) -> list[str]:
    lines = []
    for side, tried in clusterings.dropna().groupby("side"):
        for chosen in tried[tried["chosen"]].itertuples():
            best = tried.groupby("method")["pr_enrich"].max()
            shares = ", ".join(f"{method} {share:.0%}" for method, share in best.items())
            lines.append(
                f"{_SIDES[side]}: {chosen.k:,} clusters, {chosen.method} (Pr_enrich: {shares})."
            )
    return lines


def _steps(run: Run) -> list[tuple[str, int, str]]:
    """What each step keeps, how many that was, and what it means if none."""
    notes, clusters = run.notes, run.table("clusters")
    enriched = clusters[clusters["enriched"]].groupby("side")["cluster"].nunique()
    steps = []
    for side, name in (("gene", "gene"), ("mirna", "miRNA")):
        what = f"of {notes['measured'][side]:,} {name}s selected"
        cause = f"no {name} differs between the conditions (F-test, BH < 0.05)"
        steps.append((what, notes["selected"][side], cause))
    steps += [
        (
            f"predicted pairs, of {notes['mapped']['mirna']:,} miRNAs and "
            f"{notes['mapped']['gene']:,} genes",
            notes["mapped"]["pairs"],
            "no selected miRNA has a selected gene as a predicted target",
        ),
        (
            "enriched gene clusters",
            int(enriched.get("gene", 0)),
            "no gene cluster shares more miRNAs than random genes do",
        ),
        (
            "candidates that meet the majority rule",
            notes["candidates"],
            f"no miRNA{' cluster' * run.parameters['paper']} targets over half of an enriched "
            "gene cluster",
        ),
        (
            "pass the paper's bootstrap",
            notes.get("passed_bootstrap", 0),
            "no candidate has more associated pairs than random genes have",
        ),
    ]
    if not run.parameters["paper"]:
        cause = "no candidate holds up when the miRNAs' values are shuffled"
        steps.append(("also have q <= 0.05", notes.get("passed", 0), cause))
    if run.parameters["every_pair"]:
        cause = "no two genes of a module are associated with the same miRNAs"
        steps.append(("are left by --every-pair", 0, cause))
    return steps


def _enrichment(run: Run) -> list[str]:
    if "enrichment" not in run.table_names:
        return []
    table = run.table("enrichment")
    found = table[table["q_value"] <= _ALPHA].sort_values("p_value", kind="stable")
    if found.empty:
        return ["No gene set is over-represented in a module or an enriched cluster."]
    best = found.iloc[0]
    return [
        f"Gene sets are over-represented in {found['group'].nunique():,} modules or clusters; most "
        f"of all {best['term']} in {best['group']} (q = {best['q_value']:.2g} within it)."
    ]


def _cautions(run: Run, called: pd.DataFrame) -> list[str]:
    notes: dict[str, Any] = run.notes
    pairing, cautions = notes["pairing"], []
    if len(called) and run.parameters["paper"]:
        cautions.append(
            "The paper's test also calls modules in shuffled data. "
            f"{(called['q_value'] <= _ALPHA).sum():,} of these {len(called):,} have q <= 0.05 "
            "against shuffles, which a run without --paper asks for."
        )
    if swapped := notes.get("swapped"):
        cautions.append(
            "Association is not targeting. When the selected miRNAs swap profiles, "
            f"{swapped['passed']:.1f} candidates pass (mean of {swapped['swaps']} swaps) against "
            f"{notes['passed']:,} here, and make {swapped['modules']:.1f} modules against "
            f"{len(called):,}. A small p_specific means that few other miRNAs fit as well."
        )
    if len(called) and pairing["test"] != "within":
        if called["q_within"].notna().any():
            cautions.append(
                f"{(called['q_within'] <= _ALPHA).sum():,} of the {len(called):,} also hold within "
                "conditions (q_within <= 0.05). In the others, miRNAs and genes may merely follow "
                "the same conditions."
            )
        else:
            cautions.append(
                "There are no paired replicates, so miRNAs and genes may merely follow the same "
                "conditions. Neighbouring time points are alike, which makes q too small."
            )
    possible = pairing["possible"]
    if called.empty and possible and possible < notes["candidates"] / _ALPHA:
        cautions.append(
            f"These samples can be shuffled in only {possible:,} ways, so p cannot go below "
            f"about {1 / possible:.2g}. That may be too few to call a module that is real."
        )
    elif called.empty and notes["candidates"] and pairing["test"] in ("within", "rotations"):
        cautions.append(
            "With so few conditions, selected profiles often correlate by chance, so the test is "
            "strict. No call is not evidence of no regulation; `modules` lists the candidates."
        )
    return cautions + notes["cautions"]


def _leaders(called: pd.DataFrame) -> pd.DataFrame:
    first = called.head(_LEADERS)
    listed = [
        ", ".join(names[:3]) + (f" +{len(names) - 3}" if len(names) > 3 else "")
        for names in first["mirnas"]
    ]
    columns = ["module", "mirnas", "genes", "correlation", "q_value", "q_within", "p_specific"]
    return first.assign(mirnas=listed, genes=first["genes"].map(len))[columns]
