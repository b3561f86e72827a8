"""Loading the user's own function, named as `package.module:function` or `file.py:function`."""

import sys
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache, wraps
from pathlib import Path
from pkgutil import resolve_name
from runpy import run_path
from typing import Any

from legibly.errors import UsageError, explain


@cache
def load_function(spec: str) -> Callable[..., Any]:
    """Modules are also looked for in the working folder, after the installed ones."""
    source, _, name = spec.rpartition(":")
    is_file = source.endswith(".py")
    folder = str(Path(source).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        function = _aside(run_path)(source).get(name) if is_file else _aside(resolve_name)(spec)
    except (Exception, SystemExit) as error:
        raise UsageError(f"cannot load {spec}: {explain(error)}") from error
    if not callable(function):
        raise UsageError(f'{source} has no function "{name}"')
    return _aside(function)


def _aside(function: Callable[..., Any]) -> Callable[..., Any]:
    """What the user's code prints goes to stderr, and not into the results."""

    @wraps(function, updated=())
    def call(*arguments: Any) -> Any:
        if threading.current_thread() is not threading.main_thread():
            return function(*arguments)  # Threads would undo each other's redirection.
        with redirect_stdout(sys.stderr):
            return function(*arguments)

    return call
