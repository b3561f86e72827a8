"""Several heads, each blind to a fold of the pages, with intervals widened on those folds."""

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import Tensor, nn

from legibly.score.analysis import ENGINES
from training.loop import as_onnx
from training.scorer.examples import READINGS, Example
from training.scorer.head import Head, Pages, rows_of, run_head, train_head

_FOLDS = 4
_REAL_ODDS = 2.0
_COVERAGE = 0.9


class Heads(nn.Module):
    """Their mean, with an input of its own for each named measure."""

    def __init__(self, heads: list[Head], widening: Tensor, example: Example) -> None:
        super().__init__()
        self.heads, self.example = nn.ModuleList(heads), example
        self.register_buffer("widening", widening)

    def forward(self, summary: Tensor, weights: Tensor, *measures: Tensor) -> dict[str, Tensor]:
        count = len(self.example["by_crop"])
        crops = torch.cat([summary, torch.stack(measures[:count], 1)], 1)
        page = crops[None], weights[None], torch.stack(measures[count:], 1)
        outputs = zip(*(head(*page) for head in self.heads), strict=True)
        recall, crop_recall = (torch.cat(each).sigmoid().mean(0) for each in outputs)
        return {
            "recall": (recall + self.widening).clamp(0, 1).reshape(len(ENGINES), 2, 3),
            "crop_recall": crop_recall.reshape(-1, len(ENGINES), 2),
        }

    def onnx(self) -> bytes:
        by_crop = {name: self.example[name] for name in ("summary", "weights")}
        by_crop |= self.example["by_crop"]
        by_page = {f"page_{name}": [value] for name, value in self.example["by_page"].items()}
        inputs = {name: torch.tensor(each).float() for name, each in (by_crop | by_page).items()}
        return as_onnx(self, inputs, {name: {0: "crop"} for name in by_crop}, fold=True)


def as_tensors(examples: list[Example]) -> Pages:
    """Pages padded to one number of crops."""

    def padded(arrays: list, fill: float = 0) -> Tensor:
        tensors = [torch.as_tensor(each).float() for each in arrays]
        return nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=fill)

    crops = [np.column_stack([each["summary"], *each["by_crop"].values()]) for each in examples]
    return {
        "crops": padded(crops),
        "weights": padded([each["weights"] for each in examples]),
        "measures": padded([list(each["by_page"].values()) for each in examples]),
        "recall": padded([each["recall"] for each in examples]),
        "crop_recall": padded([each["crop_recall"] for each in examples], np.nan),
    }


def _are_real(examples: list[Example]) -> np.ndarray:
    return np.array([each["category"].startswith("real") for each in examples])


def folds_of(examples: list[Example]) -> np.ndarray:
    """All pictures of one real document share a fold."""
    folds, real = np.arange(len(examples)) % _FOLDS, _are_real(examples)
    documents = np.array([each["category"] for each in examples])[real]
    folds[real] = np.unique(documents, return_inverse=True)[1] % _FOLDS
    return folds


def fit_heads(examples: list[Example], steps: int, seed: int) -> Heads:
    pages, real, folds = as_tensors(examples), _are_real(examples), folds_of(examples)
    heads, unseen = [], torch.zeros(len(examples), len(READINGS), 3)
    for fold in range(_FOLDS):
        odds = np.where(real, _REAL_ODDS, 1) * (folds != fold)
        heads.append(train_head(pages, odds, steps, seed * _FOLDS + fold))
        with torch.no_grad():
            unseen[folds == fold] = run_head(heads[-1], rows_of(pages, folds == fold))[0].sigmoid()

    widening = torch.zeros(len(READINGS), 3)
    for at, reading in enumerate(READINGS):
        truth, (expected, low, high) = pages["recall"][:, at], unseen[:, at].T
        # Conformalised quantile regression (Romano, Patterson and Candès 2019).
        misses = torch.maximum(low - truth, truth - high)
        margin = misses.nanquantile(_COVERAGE).nan_to_num().clamp(min=0.005)
        widening[at] = margin * torch.tensor([0, -1, 1])
        for name, chosen in (("simulated", ~real), ("real", real)):
            known = chosen & ~truth.isnan().numpy()
            if known.sum() > 10:
                print(
                    f"{reading}, {known.sum()} {name}, out of fold: "
                    f"SROCC {spearmanr(expected[known], truth[known])[0]:.3f}, "
                    f"MAE {(expected - truth)[known].abs().mean():.3f}, widened by {margin:.3f}"
                )
    return Heads(heads, widening, max(examples, key=lambda each: len(each["weights"])))
