"""The findings of `activity`."""

import pandas as pd

from mirdist.reporting.findings import Findings
from mirdist.store.run import Run

_SIGNIFICANT = 0.05
_LEADERS = 10
_FEW_TARGETS = 20


def findings(run: Run) -> Findings:
    table, samples = run.table("activity"), run.table("samples")
    positive, negative = run.parameters["positive"], run.parameters["negative"]
    called = table[table["q_value"] <= _SIGNIFICANT]
    leader = (called if len(called) else table).iloc[0]
    way, activity = ("lower", "more") if leader["shift"] < 0 else ("higher", "less")
    if len(called):
        headline = (
            f"The targets of {len(called):,} of {len(table):,} miRNAs shifted between {positive} "
            f"and {negative} (q <= {_SIGNIFICANT}), led by {leader['mirna']}."
        )
        first = (
            f"Its {leader['n_targets']:,} targets are on average {way} in {positive}, as they "
            f"would be if it were {activity} active there (q = {leader['q_value']:.2g})."
        )
    else:
        headline = (
            f"No miRNA's targets were shown to shift between {positive} and {negative} "
            f"({len(table):,} tested, none at q <= {_SIGNIFICANT})."
        )
        first = (
            f"The best candidate is {leader['mirna']}, whose {leader['n_targets']:,} targets are "
            f"on average {way} in {positive} (q = {leader['q_value']:.2g})."
        )
    n_positive = int(samples["positive"].sum())
    details = [
        first,
        f"Compared {n_positive:,} against {len(samples) - n_positive:,} samples, in which "
        f"{run.notes['changed_genes']:,} genes differ (q <= {_SIGNIFICANT}).",
    ]
    columns = ["mirna", "rank", "n_targets", "shift", "log2_fold_change", "p_value", "q_value"]
    if "mirna" in run.inputs:
        details.append(_odds_sentence(table))
        columns += ["mirna_log2_fold_change", "odds_ratio", "q_odds"]
    leaders = table[(table.index < _LEADERS) | (table["mirna"] == leader["mirna"])][columns]
    return Findings(headline, details, _cautions(run, table, leader), leaders)


def _odds_sentence(table: pd.DataFrame) -> str:
    tested = table[table["q_odds"].notna()].sort_values("p_odds", kind="stable")
    expressed = table["mirna_log2_fold_change"].notna().sum()
    if tested.empty:
        return f"None of the {expressed:,} expressed miRNAs changed, so no odds ratio was tested."
    called = tested[tested["q_odds"] <= _SIGNIFICANT]["mirna"]
    return (
        f"Of {expressed:,} expressed miRNAs, {len(tested):,} changed themselves; the targets of "
        f"{len(called):,} moved the other way more often than other genes did "
        f"(q_odds <= {_SIGNIFICANT})"
        + (f", led by {', '.join(called[:5])}." if len(called) else ".")
    )


def _cautions(run: Run, table: pd.DataFrame, leader: pd.Series) -> list[str]:
    cautions = [
        "A shift is an association. Whatever else the targets share, such as long 3' UTRs, a "
        "pathway or a cell type, can cause it too."
    ]
    tied = table[(table["rank"] == leader["rank"]) & (table["mirna"] != leader["mirna"])]
    if len(tied):
        cautions.append(
            f"{leader['mirna']} cannot be told apart from {len(tied):,} with the same targets, "
            f"such as {', '.join(tied['mirna'][:3])}."
        )
    if (called := (table["q_value"] <= _SIGNIFICANT).sum()) > max(10, len(table) / 5):
        cautions.append(
            f"Target sets overlap, so these {called:,} are not separate findings, and one broad "
            "change may lie behind them all. Go by the rank."
        )
    if run.notes["residual_df"] < 5:
        cautions.append(
            f"With {run.notes['residual_df']} residual degrees of freedom, the correlation between "
            "genes is poorly known. The rank is more reliable than the p-values."
        )
    if table["n_targets"].median() < _FEW_TARGETS:
        cautions.append(
            f"Half of the miRNAs have at most {table['n_targets'].median():.0f} measured targets, "
            "which gives little power. Predicted targets (--targets targetscan) give more."
        )
    if constant := run.notes["constant_genes"]:
        cautions.append(f"{constant:,} genes are the same in every sample and were not tested.")
    return cautions
