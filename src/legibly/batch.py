"""The one parallel loop: ordered, streaming, bounded in memory, and safe from crashing workers."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from itertools import chain, islice
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar

from legibly.errors import UsageError, explain

Item = TypeVar("Item")
Result = TypeVar("Result")

_CHUNKS_PER_WORKER = 6  # In flight: enough that one slow page does not idle the other workers.
_CHUNK_SECONDS = 0.05  # Long enough to hide the cost of a round trip.
_MAX_CHUNK = 64
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1"
)


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of an item that raised an error or killed its worker."""

    message: str


def run(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[tuple[Item, Result | Failure]]:
    """Yield each item with `function(item)` or its `Failure`, in the items' order.

    Work runs on `jobs` single-threaded processes (default: one a core), or on `executor`, for
    which `jobs` says how many workers it has. A lone item runs in this process. An item may run
    twice after a crash, so its writes must be safe to repeat.

    >>> list(run(abs, [-1]))
    [(-1, 1)]
    """
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {jobs}")
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 and executor is None:
        yield from zip(first, _run_chunk(function, first)[0], strict=True)
        return
    loop = _Loop(function, jobs, executor)
    try:
        yield from loop.results(chain(first, items))
    finally:
        loop.close()


class _Loop(Generic[Item, Result]):
    def __init__(
        self, function: Callable[[Item], Result], jobs: int | None, executor: Executor | None
    ):
        import loky

        self._function = function
        self._jobs: int = jobs or loky.cpu_count()
        self._executor = executor
        self._own_pool: Any = None
        # A killed worker cannot remove its temporary copies of users' pages, so this process does.
        self._scratch = TemporaryDirectory(prefix="legibly-", ignore_cleanup_errors=True)
        self._pending: deque[tuple[list[Item], Future[Any]]] = deque()

    def results(self, items: Iterator[Item]) -> Iterator[tuple[Item, Result | Failure]]:
        size = 1
        while True:
            while len(self._pending) < _CHUNKS_PER_WORKER * self._jobs and (
                chunk := list(islice(items, size))
            ):
                self._pending.append((chunk, self._submit(chunk)))
            if not self._pending:
                return
            if self._pending[0][1].exception():
                yield from self._recover()
                continue
            chunk, future = self._pending.popleft()
            results, seconds = future.result()
            fitting = int(_CHUNK_SECONDS * len(chunk) / max(seconds, 1e-6))
            size = max(1, min(fitting, 2 * len(chunk), _MAX_CHUNK))
            yield from zip(chunk, results, strict=True)

    def _recover(self) -> Iterator[tuple[Item, Result | Failure]]:
        """A crash takes innocent work with it: run each lost item alone to find the culprit."""
        if any([isinstance(future.exception(), BrokenExecutor) for _, future in self._pending]):  # noqa: C419 (waits for all)
            self._drop_executor()
        while self._pending:
            chunk, future = self._pending.popleft()
            if future.exception():
                yield from ((item, self._run_alone(item)) for item in chunk)
            else:
                yield from zip(chunk, future.result()[0], strict=True)

    def _run_alone(self, item: Item) -> Result | Failure:
        future = self._submit([item])
        error = future.exception()
        if isinstance(error, BrokenExecutor):
            self._drop_executor()
            return Failure("the worker crashed, or was killed for lack of memory")
        return Failure(explain(error)) if error else future.result()[0][0]

    def _submit(self, chunk: list[Item]) -> Future[Any]:
        if self._executor is None:
            import loky

            # loky replaces a worker whose memory has grown, as it does on meeting a large page.
            warnings.filterwarnings(
                "ignore", "A worker (stopped|was restarted) while", module="loky"
            )
            self._executor = self._own_pool = loky.ProcessPoolExecutor(
                self._jobs,
                initializer=_start_worker,
                initargs=(os.getpid(),),
                env=_ONE_THREAD | {"TMPDIR": self._scratch.name},
            )
        try:
            return self._executor.submit(_run_chunk, self._function, chunk)
        except BrokenExecutor as error:
            failed: Future[Any] = Future()
            failed.set_exception(error)
            return failed

    def _drop_executor(self) -> None:
        """The next task starts a fresh pool, also in place of a caller's broken one."""
        if self._own_pool is not None:
            self._own_pool.shutdown(kill_workers=bool(self._pending))
        self._executor = self._own_pool = None

    def close(self) -> None:
        if self._own_pool is None:
            for _, future in self._pending:
                future.cancel()
        self._drop_executor()
        self._scratch.cleanup()


def _run_chunk(
    function: Callable[[Item], Result], chunk: list[Item]
) -> tuple[list[Result | Failure], float]:
    start = time.perf_counter()
    results: list[Result | Failure] = []
    for item in chunk:
        try:
            results.append(function(item))
        except (Exception, SystemExit) as error:
            results.append(Failure(explain(error)))
    return results, time.perf_counter() - start


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C and stdout to the parent, and do not outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)

    def watch_parent() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch_parent, daemon=True).start()
