"""A Dask distributed cluster as a pool."""

import logging
import os
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from legibly import __version__
from legibly.batch.pool import Pool, Task
from legibly.errors import LegiblyError, UsageError, explain, require_extra
from legibly.paths import is_remote

_CONNECT_S = 10
_FIRST_WORKER_S = 60
_RECOUNT_S = 5


class Cluster(Pool):
    """Workers run each task in this process's working folder, if they have it.

    It checks that they see the local ones among `inputs` and the `output` folder: if not, results
    would end up on their own disks.
    """

    chunk_seconds = 0.5  # A scheduler handles about a thousand tasks a second.

    def __init__(self, address: str, inputs: Iterable[Path] = (), output: Path | None = None):
        require_extra("distributed", "cluster")
        from distributed import Client

        self._address, self._folder = address, Path.cwd()
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # It logs what it also raises.
        try:
            self._client: Any = Client(address, timeout=_CONNECT_S)
        except Exception as error:
            raise UsageError(f"found no Dask scheduler at {address}: {error}") from error
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_S)
        except TimeoutError:
            raise UsageError(f"{address} has no workers. Run: dask worker {address}") from None
        self._executor = self._client.get_executor(pure=False)
        self._threads, self._counted_at = 1, -float("inf")
        self._check_workers([path for path in inputs if not is_remote(path)], output)

    def _check_workers(self, inputs: list[Path], output: Path | None) -> None:
        wanted = {path: path.absolute() for path in inputs if path.exists()}
        with _marker_near(output) as marker:
            if output and marker:
                wanted[output] = marker
            try:
                answers = self._client.run(_look_around, list(wanted.values()))
            except Exception as error:
                raise UsageError(
                    f"every worker needs legibly {__version__} installed: {explain(error)}"
                ) from error
        for worker, (version, found) in answers.items():
            if version != __version__:
                raise UsageError(
                    f"worker {worker} has legibly {version}, and this is {__version__}"
                )
            if unseen := [path for path, seen in zip(wanted, found, strict=True) if not seen]:
                raise UsageError(
                    f"worker {worker} cannot see {unseen[0]}. Mount it at the same place on every "
                    "machine, or use a URL such as s3://."
                )

    def workers(self) -> int:
        """Counted anew from time to time, since clusters grow."""
        if time.monotonic() > self._counted_at + _RECOUNT_S:
            with self._connected():
                self._threads = max(1, sum(self._client.nthreads().values()))
            self._counted_at = time.monotonic()
        return self._threads

    def submit(self, task: Task) -> Future[Any]:
        with self._connected():
            # One opaque callable: Dask would search lists and tuples for tasks of its own.
            call = partial(_run_there, __version__, self._folder, task)
            return self._executor.submit(call)  # type: ignore[no-any-return]

    def wait(self, future: Future[Any]) -> BaseException | None:
        from distributed import KilledWorker

        with self._connected():
            error = future.exception()
        if isinstance(error, UsageError):
            raise error
        return BrokenExecutor() if isinstance(error, KilledWorker) else error

    def abandon(self, futures: list[Future[Any]]) -> None:
        """The scheduler drops a client's tasks when it leaves."""

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except (CancelledError, OSError, RuntimeError) as error:
            raise LegiblyError(
                f"lost the scheduler at {self._address}. Run the command again to resume."
            ) from error


@contextmanager
def _marker_near(output: Path | None) -> Iterator[Path | None]:
    """A new file on the disk of a local folder, which need not exist yet."""
    if output is None or is_remote(output):
        yield None
        return
    nearest = next(
        each for each in (output.absolute(), *output.absolute().parents) if each.is_dir()
    )
    with NamedTemporaryFile(dir=nearest, prefix=".legibly-") as marker:
        yield Path(marker.name)


def _look_around(paths: list[Path]) -> tuple[str, list[bool]]:
    return __version__, [path.exists() for path in paths]


class _WorkingFolder:
    """A worker's threads share one, so the tasks of clients in different folders take turns."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._folder: Path | None = None
        self._tasks = 0
        self._home = Path()

    @contextmanager
    def entered(self, folder: Path) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._tasks or self._folder == folder)
            if not self._tasks:
                self._folder, self._home = folder, Path.cwd()
                if folder.is_dir():
                    os.chdir(folder)
            self._tasks += 1
        try:
            yield
        finally:
            with self._changed:
                self._tasks -= 1
                if not self._tasks:
                    os.chdir(self._home)
                    self._changed.notify_all()


_working_folder = _WorkingFolder()


def _run_there(version: str, folder: Path, task: Task) -> Any:
    import cv2

    if version != __version__:  # This worker joined after the check.
        raise UsageError(f"a worker has legibly {__version__}, and the client has {version}")
    cv2.setNumThreads(1)
    with _working_folder.entered(folder):
        return task()
