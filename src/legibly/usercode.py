"""Loading the user's own function, named as `package.module:function` or `file.py:function`."""

import sys
from collections.abc import Callable
from functools import cache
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
        function = run_path(source).get(name) if is_file else resolve_name(spec)
    except Exception as error:
        raise UsageError(f"cannot load {spec}: {explain(error)}") from error
    if not callable(function):
        raise UsageError(f'{source} has no function "{name}"')
    return function  # type: ignore[no-any-return]
