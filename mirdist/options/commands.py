"""The commands. Command NAME is the function `mirdist.api.NAME.NAME`."""

from importlib import import_module

from mirdist.options.fields import Options

# Name -> its options, as "module:Class" in this package. The class's docstring is its help.
COMMANDS = {
    "demo": "demo:DemoOptions",
    "inspect": "inspect:InspectOptions",
    "ingest": "ingest:IngestOptions",
    "mate": "mate:MateOptions",
    "rce": "rce:RceOptions",
    "activity": "activity:ActivityOptions",
    "modules": "modules:ModulesOptions",
    "screen": "screen:ScreenOptions",
    "search": "screen:SearchOptions",
    "label": "screen:LabelOptions",
    "predict": "predict:PredictOptions",
    "runs": "runs:RunsOptions",
    "report": "report:ReportOptions",
    "export": "report:ExportOptions",
    "cache": "ingest:CacheOptions",
}


def options_of(command: str) -> type[Options]:
    module, name = COMMANDS[command].split(":")
    return getattr(import_module(f"mirdist.options.{module}"), name)
