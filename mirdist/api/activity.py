from mirdist.api.command import command
from mirdist.api.result import Result, run_plan
from mirdist.methods.activity.plan import plan_activity
from mirdist.options.activity import ActivityOptions


@command(ActivityOptions)
def activity(options: ActivityOptions) -> Result:
    """Returns a result with the tables `activity`, `genes`, `samples` and `targets`."""
    return run_plan(plan_activity(options), options)
