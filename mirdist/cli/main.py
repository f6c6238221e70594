"""The `mirdist` program: its commands, exit statuses and output."""

import atexit
import gc
import logging
import os
import sys
from typing import Any

import click

import mirdist
from mirdist.cli.parameters import parameters_of, python_only_values
from mirdist.errors import InputError
from mirdist.options.commands import COMMANDS, options_of

BAD_INPUT, FAILED, INTERRUPTED = 2, 1, 130
_ALLOCATIONS_A_COLLECTION = 50_000


class Commands(click.Group):
    """Builds each command from its options class, when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        options = options_of(cmd_name)
        return click.Command(
            cmd_name,
            params=parameters_of(options),
            help=options.__doc__,
            short_help=(options.__doc__ or "").partition("\n")[0],
            callback=lambda **values: _call(cmd_name, values | python_only_values(options)),
        )


def _call(name: str, values: dict[str, Any]) -> None:
    try:
        result = getattr(mirdist, name)(**values)
    except InputError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(BAD_INPUT)
    except OSError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(FAILED)
    except KeyboardInterrupt:
        click.echo("Stopped. Run the same command again to resume.", err=True)
        os._exit(INTERRUPTED)  # a normal exit would wait for the tasks that are still running
    click.echo(result.summary() if hasattr(type(result), "summary") else _as_text(result))
    sys.exit(getattr(result, "exit_status", 0))


def _as_text(result: Any) -> str:
    return result.to_string(index=False) if hasattr(result, "to_string") else str(result)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(mirdist.__version__, prog_name="mirdist")
def main() -> None:
    """Find the microRNAs that explain gene expression data."""
    # Collections walk every imported module, which would take a second of each command.
    gc.set_threshold(_ALLOCATIONS_A_COLLECTION, 50)
    atexit.register(gc.freeze)
    logger = logging.getLogger("mirdist")
    if not logger.handlers:
        logger.addHandler(logging.StreamHandler())
