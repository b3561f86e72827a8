"""What the loop needs of a pool of workers, and the pool on this machine."""

import os
import shutil
import signal
import threading
import time
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from legibly.errors import UsageError

Task = Callable[[], Any]

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)
_SPARE_IDLE_S = 10


class Pool(ABC):
    chunk_seconds = 0.05
    """A chunk's work: long enough to hide the cost of a round trip."""
    chunks_per_worker = 6
    """In flight: enough that one slow page does not idle the other workers."""

    @abstractmethod
    def workers(self) -> int: ...

    @abstractmethod
    def submit(self, task: Task) -> Future[Any]: ...

    def submit_alone(self, task: Task) -> Future[Any]:
        """For a task that may crash its worker."""
        return self.submit(task)

    def wait(self, future: Future[Any]) -> BaseException | None:
        """Why the task failed, if it did. A crash is a `BrokenExecutor`."""
        return future.exception()

    def abandon(self, futures: list[Future[Any]]) -> None:  # noqa: B027 (optional)
        """The loop wants these no more. By default they end with the pool."""

    def chunks_in_flight(self) -> int:
        return self.chunks_per_worker * self.workers()


Jobs = int | Pool | None
"""Where to work: on so many processes, on a pool, or on one process a core."""


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {jobs}")


class Processes(Pool):
    """Single-threaded processes, which are replaced when one crashes. Threads may share them.

    A caller's `executor` serves in their place until it breaks. Each process calls `warm_up` first.
    """

    def __init__(
        self, jobs: int | None = None, executor: Executor | None = None, warm_up: Task = bool
    ):
        import loky

        check_jobs(jobs)
        self._jobs: int = jobs or loky.cpu_count()
        self._borrowed, self._warm_up = executor, warm_up
        self._own: dict[str, Any] = {}
        self._lock, self._one_at_a_time = threading.Lock(), threading.Lock()
        # A killed worker cannot remove its temporary copies of users' pages, so this process does.
        self._scratch = TemporaryDirectory(prefix="legibly-", ignore_cleanup_errors=True)
        self.scratch = Path(self._scratch.name)

    def workers(self) -> int:
        return self._jobs

    def submit(self, task: Task) -> Future[Any]:
        if self._borrowed:
            with suppress(BrokenExecutor):
                return self._borrowed.submit(task)
            self._borrowed = None
        return self._submit("main", self._jobs, None, task)

    def submit_alone(self, task: Task) -> Future[Any]:
        with self._one_at_a_time:
            future = self._submit("spare", 1, _SPARE_IDLE_S, task)
            future.exception()
            return future

    def _submit(self, name: str, count: int, idle_s: float | None, task: Task) -> Future[Any]:
        import loky

        with self._lock, _interrupts_held():
            if name in self._own:
                with suppress(BrokenExecutor):
                    return self._own[name].submit(task)  # type: ignore[no-any-return]
            # loky replaces a worker whose memory has grown, as it does on meeting a large page.
            warnings.filterwarnings(
                "ignore", "A worker (stopped|was restarted) while", module="loky"
            )
            self._own[name] = loky.ProcessPoolExecutor(
                count,
                timeout=idle_s,
                initializer=_start_worker,
                initargs=(os.getpid(), self.scratch, self._warm_up),
                env=_ONE_THREAD | {"TMPDIR": str(self.scratch)},
            )
            return self._own[name].submit(task)  # type: ignore[no-any-return]

    def abandon(self, futures: list[Future[Any]]) -> None:
        if self._borrowed:  # loky cannot shut down over cancelled tasks.
            for future in futures:
                future.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, stopped_early: object, *_: object) -> None:
        for executor in self._own.values():
            executor.shutdown(kill_workers=bool(stopped_early))
        self._scratch.cleanup()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process that starts meanwhile inherits this, and so never sees Ctrl-C while it loads."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    from multiprocessing import resource_tracker as standard_tracker

    from loky.backend import resource_tracker

    for tracker in (resource_tracker, standard_tracker):  # Starting one lets interrupts through.
        tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(parent_id: int, scratch: Path, warm_up: Task) -> None:
    """Leave Ctrl-C and stdout to the parent, and do not outlive it."""
    import psutil

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)

    def watch_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(1)
        for engine in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                engine.kill()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)

    threading.Thread(target=watch_parent, daemon=True).start()
    warm_up()
