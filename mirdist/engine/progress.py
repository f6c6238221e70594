"""One progress bar, on a terminal or in a notebook."""

import contextlib
import html
import sys
import time
from collections.abc import Callable, Iterator

Update = Callable[[str, float], None]  # what is being done, and the share of it that is finished
_SECONDS_BETWEEN_LOG_LINES = 15


@contextlib.contextmanager
def progress_bar(quiet: bool) -> Iterator[Update]:
    if quiet:
        yield lambda text, share: None
    elif "ipykernel" in sys.modules:
        yield from _in_notebook()
    elif sys.stderr.isatty():
        yield from _on_terminal()
    else:
        yield _throttled(_log_line, _SECONDS_BETWEEN_LOG_LINES)


def _log_line(text: str, share: float) -> None:
    print(f"{text}: {share:.0%}", file=sys.stderr, flush=True)


def _throttled(update: Update, seconds: float) -> Update:
    last = time.monotonic()

    def throttled(text: str, share: float) -> None:
        nonlocal last
        if time.monotonic() - last >= seconds:
            last = time.monotonic()
            update(text, share)

    return throttled


def _on_terminal() -> Iterator[Update]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    text_column = TextColumn("{task.description}", markup=False)
    columns = text_column, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1.0001)  # the clock stops at the total
        yield lambda text, share: bar.update(task, description=text, completed=share)


def _in_notebook() -> Iterator[Update]:
    """Plain HTML, since widgets need an extension that a hub may not have."""
    from IPython.display import HTML, display

    def bar(text: str, share: float) -> HTML:
        return HTML(f'<progress value="{share:.3f}"></progress> {html.escape(text)}')

    handle = display(bar("Starting", 0), display_id=True)
    try:
        yield _throttled(lambda text, share: handle.update(bar(text, share)), 0.2)
    finally:
        handle.update(HTML(""))
