"""Tells whether an image of a document is good enough, and builds the ground truth to prove it."""

import os

# onnxruntime reads this once, on import, and otherwise sends telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__version__ = "0.1.0"
