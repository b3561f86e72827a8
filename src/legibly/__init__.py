"""Tells whether an image of a document is good enough, and builds the ground truth to prove it."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from legibly.errors import InputError, LegiblyError, UsageError

if TYPE_CHECKING:
    from legibly.score.assess import assess, assess_all
    from legibly.score.result import Defect, Result

__version__ = "0.1.0"
__all__ = ["Defect", "InputError", "LegiblyError", "Result", "UsageError", "assess", "assess_all"]

# onnxruntime reads this once, on import, and otherwise sends telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        """The image libraries load on first use, so that `legibly --help` is instant."""
        if name not in __all__:
            raise AttributeError(f"module 'legibly' has no attribute {name!r}")
        return getattr(import_module("legibly.score.assess"), name, None) or getattr(
            import_module("legibly.score.result"), name
        )
