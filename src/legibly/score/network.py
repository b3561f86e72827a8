"""The shipped network, and the names of what it puts out. training/scorer builds it."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from legibly.geometry.segments import Floats

ENGINES = ("tesseract", "rapidocr")
CONTENTS = ("print", "handwriting", "other_script", "none", "blank")
FAULTS = (
    *("focus_blur", "motion_blur", "small_text", "noise"),
    *("compression", "bleed_through", "faint", "glare"),
)


@dataclass(frozen=True)
class Prediction:
    recall: Floats
    """Engine x (as it is, enhanced) x (expected, low, high)."""
    content: Floats
    """The page's chance of being each of `CONTENTS`."""
    crop_recall: Floats
    """Crop x engine x (as it is, enhanced)."""
    crop_is_text: Floats
    crop_faults: Floats
    """Crop x `FAULTS`, as strengths on the scale of `legibly.degrade`."""

    def fault(self, kind: str) -> Floats:
        return self.crop_faults[:, FAULTS.index(kind)]


@cache
def _session() -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Pages run side by side in processes, and one thread sums in one order: the same result.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = (files(__package__) / "model.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@cache
def model_version() -> str:
    return str(_session().get_modelmeta().custom_metadata_map["version"])


def predict(inputs: dict[str, Floats]) -> Prediction:
    """`inputs` are `Survey.network_inputs()`, with at least one crop."""
    return Prediction(*(array.astype(float) for array in _session().run(None, inputs)))
