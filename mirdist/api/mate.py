from mirdist.api.command import command
from mirdist.api.result import Result, run_plan
from mirdist.methods.mate.plan import plan_mate
from mirdist.options.mate import MateOptions


@command(MateOptions)
def mate(options: MateOptions) -> Result:
    """Returns a result with the tables `ranking`, `performance`, `scores`, `folds`,
    `predictions` and `genes`.
    """
    return run_plan(plan_mate(options), options)
