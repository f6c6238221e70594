from mirdist.api.command import command
from mirdist.api.result import Result, run_plan
from mirdist.methods.modules.plan import plan_modules
from mirdist.options.modules import ModulesOptions


@command(ModulesOptions)
def modules(options: ModulesOptions) -> Result:
    """Returns a result with the tables `modules`, `pairs`, `clusterings`, `clusters`, `profiles`
    and, with gene sets, `enrichment`. `mirdist.ModuleSteps` runs the same steps one at a time.
    """
    return run_plan(plan_modules(options), options)
