"""Both stages as one ONNX file, with the inputs and outputs `legibly.score.network` expects."""

import hashlib
import io

import onnx
import torch
from torch import Tensor, nn

from legibly.score.network import ENGINES
from training.scorer.examples import Example
from training.scorer.head import Head
from training.scorer.reader import SUMMARY, Reader

GENERATION = 1
_INPUTS = ("crops", "weights", "crop_measures", "page_measures")
_OUTPUTS = ("recall", "content", "crop_recall", "crop_is_text", "crop_faults")


class Scorer(nn.Module):
    def __init__(self, reader: Reader, heads: list[Head], widening: Tensor) -> None:
        super().__init__()
        self.reader, self.heads = reader, nn.ModuleList(heads)
        self.register_buffer("widening", widening)

    def forward(
        self, crops: Tensor, weights: Tensor, crop_measures: Tensor, page_measures: Tensor
    ) -> tuple[Tensor, ...]:
        _, summary = self.reader(crops)
        page = torch.cat([summary, crop_measures], 1)[None], weights[None], page_measures[None]
        recall, content, crop_recall = (
            torch.cat(outputs)
            for outputs in zip(*(head(*page) for head in self.heads), strict=True)
        )
        _, crop_content, crop_faults, _ = summary.split(SUMMARY, 1)
        return (
            (recall.sigmoid().mean(0) + self.widening).clamp(0, 1).reshape(len(ENGINES), 2, 3),
            content.softmax(1).mean(0),
            crop_recall.sigmoid().mean(0).reshape(-1, len(ENGINES), 2),
            1 - crop_content.softmax(1)[:, -1],
            crop_faults.sigmoid(),
        )


def as_onnx(scorer: Scorer, example: Example) -> bytes:
    """The version names the generation and the weights."""
    file = io.BytesIO()
    torch.onnx.export(
        scorer.eval(),
        tuple(torch.tensor(example[name]).float() for name in _INPUTS),
        file,
        input_names=_INPUTS,
        output_names=_OUTPUTS,
        dynamic_axes={name: {0: "crop"} for name in (*_INPUTS[:3], *_OUTPUTS[2:])},
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(file.getvalue())
    version = f"{GENERATION}.{hashlib.sha256(file.getvalue()).hexdigest()[:6]}"
    onnx.helper.set_model_props(model, {"version": version})
    return model.SerializeToString()
