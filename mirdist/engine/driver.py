"""Advances jobs: submits each stage's tasks, and sends the job their results."""

import contextlib
import logging
import queue
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from threadpoolctl import threadpool_limits

from mirdist.engine.progress import Update, progress_bar
from mirdist.engine.running import RunningStage
from mirdist.engine.stages import Job, Returned, Shared
from mirdist.engine.tasks import ClusterError, each, itself
from mirdist.options.shared import ClusterOptions

if TYPE_CHECKING:
    from distributed import Future

    from mirdist.engine.submission import Submitter

_SECONDS_BEFORE_ASKING_FOR_WORKERS = 20
_TASKS_AHEAD = 30  # a thread; with more than these waiting, no further job starts


@dataclass(eq=False)
class _Active:
    number: int
    job: Job[Any]
    stage: RunningStage | None = None
    tasks: "dict[Future, list[int]]" = field(default_factory=dict)
    returned: Any = None


class Engine(contextlib.ExitStack):
    """Runs jobs. It starts Dask only once there is a task, so a finished run costs none."""

    def __init__(self, options: ClusterOptions, holds_gil: bool = False) -> None:
        super().__init__()
        self._options = options
        self._holds_gil = holds_gil
        self._known_threads = 1
        self._finished_tasks: queue.SimpleQueue[Future] = queue.SimpleQueue()

    def __enter__(self) -> Self:
        return self

    @cached_property
    def _submitter(self) -> "Submitter":
        from mirdist.engine.cluster import connect
        from mirdist.engine.submission import Submitter

        # Thread workers share this process's BLAS, and Dask's nannies cap their own. A task must
        # not do this: finding the libraries deadlocks with another thread's import.
        self.enter_context(threadpool_limits(1))
        return Submitter(self.enter_context(connect(self._options, self._holds_gil)))

    @cached_property
    def _show(self) -> Update:
        return self.enter_context(progress_bar(self._options.quiet))

    @property
    def client(self) -> Any:
        return self._submitter.client

    def threads(self) -> int:
        """How many tasks the cluster can run at once, just now."""
        with self._scheduler_alive():
            return sum(self.client.nthreads().values())

    def run(self, job: Job[Returned]) -> Returned:
        ((_, returned),) = self.run_many([job])
        return returned

    def run_many(
        self, jobs: Iterable[Job[Returned]], total: int = 1
    ) -> Iterator[tuple[int, Returned]]:
        """Yield each job's position and what it returned, as they finish.

        Only a few jobs are under way at a time. A task's exception is raised inside its job,
        which may catch it; a `ClusterError` ends them all.
        """
        waiting = enumerate(jobs)
        active: list[_Active] = []
        done = 0
        try:
            while True:
                if self._has_room(active) and (following := next(waiting, None)):
                    current = _Active(*following)
                    active.append(current)
                    self._advance(current, None)
                elif active:
                    current = self._collect(active)
                else:
                    return
                if current.stage is None:
                    active.remove(current)
                    done += 1
                    yield current.number, current.returned
                elif total == 1:
                    self._show(current.stage.stage.name, current.stage.share_done)
                if total > 1:
                    self._show(f"{done:,} of {total:,} done", done / total)
        finally:
            for current in active:
                self._abandon(current)

    def _has_room(self, active: list[_Active]) -> bool:
        """Enough jobs to fill the gaps between one job's stages, and no more."""
        waiting = sum(len(one.tasks) for one in active)
        threads = self._known_threads
        most = threads + threads // 4 + 6
        return not active or (len(active) < most and waiting < _TASKS_AHEAD * threads)

    def _advance(self, current: _Active, outcome: list[Any] | Exception | None) -> None:
        """Run the job up to its next stage that has work left, and submit that work."""
        while True:
            current.stage = None
            try:
                if isinstance(outcome, Exception):
                    stage = current.job.throw(outcome)
                else:
                    stage = current.job.send(outcome)  # type: ignore[arg-type]
            except StopIteration as finished:
                current.returned = finished.value
                return None
            current.stage = RunningStage(stage)
            if current.stage.is_done:
                outcome = current.stage.results()
                continue
            self._known_threads = max(self.threads(), 1)
            try:
                return self._submit(current, current.stage)
            except ClusterError:
                raise
            except Exception as error:  # such as a file to be sent that cannot be read
                self._abandon(current)
                outcome = error

    def _submit(self, current: _Active, running: RunningStage) -> None:
        stage = running.stage
        blocks = running.blocks(self._known_threads)
        shared = [_sent_once(value) if len(blocks) > 1 else value for value in stage.shared]
        name = stage.name.split()[0].lower()
        with self._scheduler_alive():
            for block in blocks:
                items = [stage.items[item] for item in block]
                task = self._submitter.submit(
                    name, -current.number, each, stage.function, shared, items
                )
                current.tasks[task] = block
                task.add_done_callback(self._finished_tasks.put)

    def _collect(self, active: list[_Active]) -> _Active:
        """Wait for a task, and give its results to its job."""
        while True:
            task = self._next_finished()
            current = next((one for one in active if task in one.tasks), None)
            if current is not None and current.stage is not None:
                break
        try:
            with self._scheduler_alive():
                results = task.result()
        except ClusterError:
            raise
        except Exception as error:
            self._abandon(current)
            self._advance(current, error)
            return current
        current.stage.add(current.tasks.pop(task), results)
        if current.stage.is_done:
            self._advance(current, current.stage.results())
        return current

    def _next_finished(self) -> "Future":
        while True:
            with contextlib.suppress(queue.Empty):
                return self._finished_tasks.get(timeout=_SECONDS_BEFORE_ASKING_FOR_WORKERS)
            if not self.threads():
                logging.getLogger("mirdist").warning("Waiting: the cluster has no workers.")

    def _abandon(self, current: _Active) -> None:
        """Keep what is finished, and withdraw the rest."""
        if current.stage is not None:
            with contextlib.suppress(OSError):  # the store may be the very cause
                current.stage.save()
        for task in current.tasks:
            task.release()
        current.tasks.clear()

    @contextlib.contextmanager
    def _scheduler_alive(self) -> Iterator[None]:
        client = self.client
        try:
            yield
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise ClusterError(
                "The connection to the Dask scheduler was lost. Finished work is in the store: "
                "run the same command again to resume."
            ) from error


def _sent_once(value: Any) -> Any:
    small = value is None or isinstance(value, Shared | int | float | str)
    return value if small else Shared(itself, value)


def run_job(job: Job[Returned], options: ClusterOptions, holds_gil: bool = False) -> Returned:
    with Engine(options, holds_gil) as engine:
        return engine.run(job)
