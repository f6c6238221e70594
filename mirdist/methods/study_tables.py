"""What every two-class run records of its study and its targets."""

from typing import Any

import numpy as np
import pandas as pd

from mirdist.data.expression.opening import Expression
from mirdist.data.study.two_classes import Study
from mirdist.data.targets.loading import TargetMap


def samples_table(study: Study) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "sample": list(study.samples.index),
            "level": list(study.levels),
            "positive": study.positive,
            "subject": list(study.subject_names),
        }
    )


def targets_table(targets: TargetMap, genes: np.ndarray) -> pd.DataFrame:
    lists = np.split(genes[targets.indices], targets.indptr[1:-1])
    return pd.DataFrame({"mirna": targets.mirnas, "genes": [list(names) for names in lists]})


def study_content(
    expression: Expression, study: Study, targets: TargetMap | None = None
) -> tuple[Any, ...]:
    """The values, labels, subjects, covariates and targets, as the run id hashes them."""
    content = (
        expression.digest,
        study.rows,
        study.positive,
        list(study.levels),
        study.subjects,
        study.covariates,
    )
    if targets is None:
        return content
    return (*content, targets.mirnas, targets.indptr, targets.indices)
