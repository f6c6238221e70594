"""The Arrow schema of every table. `run` is never a column: it is in the path."""

import pyarrow as pa

FORMAT_VERSION = 1

TEXT, INT, REAL, FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()
TEXTS, REALS = pa.list_(TEXT), pa.list_(REAL)
METRICS = ("accuracy", "sensitivity", "specificity", "auc", "f1", "kappa")


def _schema(*groups: tuple[str, pa.DataType]) -> pa.Schema:
    return pa.schema([(name, kind) for names, kind in groups for name in names.split()])


SCHEMAS = {
    "runs": _schema(
        ("method dataset", TEXT),
        ("created", pa.timestamp("us", tz="UTC")),
        ("version", TEXT),
        ("format_version", INT),
        ("parameters inputs notes", TEXT),
    ),
    # Two-class methods
    "samples": _schema(("sample level", TEXT), ("positive", FLAG), ("subject", TEXT)),
    "targets": _schema(("mirna", TEXT), ("genes", TEXTS)),
    "scores": _schema(
        ("fold", INT), ("mirna", TEXT), ("score", REAL), ("n_genes", INT), ("rank", REAL)
    ),
    "ranking": _schema(
        ("mirna", TEXT),
        ("rank paper_rank", INT),
        ("score score_sd expected_score excess p_size q_size", REAL),
        ("mean_rank top_frequency rra_score", REAL),
        ("folds_scored n_targets", INT),
        ("mirna_log2_fold_change", REAL),
    ),
    "folds": _schema(
        ("fold top", INT), (" ".join(METRICS), REAL), ("n_genes", INT), ("groups", TEXTS)
    ),
    "performance": _schema(
        ("top", INT),
        (" ".join(METRICS), REAL),
        ("n_genes accuracy_sd accuracy_low accuracy_high p_permutation", REAL),
    ),
    "predictions": _schema(("fold top", INT), ("sample label", TEXT), ("probability", REAL)),
    "genes": _schema(
        ("gene", TEXT), ("frequency log2_fold_change p_value", REAL), ("mirnas", TEXTS)
    ),
    "null_scores": _schema(("n_targets", INT), ("score", REAL)),
    "profiles": _schema(("side name", TEXT), ("values", REALS)),
    "model_genes": _schema(("gene", TEXT), ("values", pa.list_(pa.float32()))),
    "model_panel": _schema(("gene", TEXT), ("values", pa.list_(pa.float32()))),
    "model_samples": _schema(
        ("sample", TEXT), ("in_panel", FLAG), ("draws", pa.list_(INT)), ("covariates", TEXTS)
    ),
    "activity": _schema(
        ("mirna", TEXT),
        ("rank n_targets", INT),
        ("shift p_value q_value statistic correlation log2_fold_change", REAL),
        ("mirna_log2_fold_change mirna_p_value odds_ratio p_odds q_odds", REAL),
    ),
    # Modules
    "clusterings": _schema(
        ("side method", TEXT), ("k", INT), ("pr_enrich", REAL), ("chosen", FLAG)
    ),
    "clusters": _schema(
        ("side", TEXT),
        ("cluster", INT),
        ("member", TEXT),
        ("p_enrichment", REAL),
        ("enriched", FLAG),
    ),
    "modules": _schema(
        ("module", INT),
        ("mirnas genes", TEXTS),
        ("n_pairs n_associated", INT),
        ("correlation p_bootstrap p_value q_value q_within p_specific", REAL),
        ("paper_call called", FLAG),
    ),
    "pairs": _schema(
        ("module", INT),
        ("mirna gene", TEXT),
        ("slope correlation p_value", REAL),
        ("associated", FLAG),
    ),
    "enrichment": _schema(("group term", TEXT), ("overlap", INT), ("p_value q_value", REAL)),
    # Screens
    "screen": _schema(
        ("dataset method status error dataset_run species", TEXT),
        ("n_positive n_negative n_called", INT),
        ("accuracy accuracy_low accuracy_high sensitivity specificity published_accuracy", REAL),
        ("leaders warnings", TEXTS),
        ("digest", TEXT),
    ),
    "recurrence": _schema(
        ("method mirna", TEXT),
        ("rank n_datasets", INT),
        ("direction", TEXT),
        ("p_value q_value", REAL),
        ("n_supporting", INT),
        ("species", TEXT),
    ),
}
