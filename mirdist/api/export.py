from pathlib import Path

from mirdist.api.command import command
from mirdist.api.report import stored_result
from mirdist.options.report import ExportOptions


@command(ExportOptions)
def export(options: ExportOptions) -> Path:
    """Returns the path of the file or folder."""
    return stored_result(options).export(options.out)
