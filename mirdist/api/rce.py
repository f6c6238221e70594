from mirdist.api.command import command
from mirdist.api.result import Result, run_plan
from mirdist.methods.rce.plan import plan_rce
from mirdist.options.rce import RceOptions


@command(RceOptions)
def rce(options: RceOptions) -> Result:
    """Returns a result with the tables `performance`, `folds`, `predictions` and `genes`.

    In them `top` is the number of clusters left.
    """
    return run_plan(plan_rce(options), options)
