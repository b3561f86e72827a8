"""Fitting several heads, each blind to a fold, and widening their intervals on those folds."""

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import Tensor

from training.scorer.examples import READINGS, Example
from training.scorer.head import Head, as_tensors, rows_of, run_head, train_head
from training.scorer.reader import Reader

_FOLDS = 6  # One for each invoice that training may use.
_STEPS = 1200
_REAL_ODDS = 2.0


def fit_heads(reader: Reader, examples: list[Example], seed: int) -> tuple[list[Head], Tensor]:
    """The heads, and what to add to each reading's (expected, low, high)."""
    pages = as_tensors(reader, examples)
    kinds = np.array([each["category"] for each in examples])
    real = np.char.startswith(kinds, "invoice")
    folds = np.arange(len(examples)) % _FOLDS
    folds[real] = np.unique(kinds[real], return_inverse=True)[1] % _FOLDS
    heads, unseen = [], torch.zeros(len(examples), len(READINGS), 3)
    for fold in range(_FOLDS):
        odds = np.where(real, _REAL_ODDS, 1) * (folds != fold)
        heads.append(train_head(pages, odds, _STEPS, seed * _FOLDS + fold))
        with torch.no_grad():
            unseen[folds == fold] = run_head(heads[-1], rows_of(pages, folds == fold))[0].sigmoid()

    widening = torch.zeros(len(READINGS), 3)
    for at, reading in enumerate(READINGS):
        truth, (expected, low, high) = pages["recall"][:, at], unseen[:, at].T
        # Conformalised quantile regression (Romano, Patterson and Candès 2019).
        margin = torch.maximum(low - truth, truth - high).nanquantile(0.9).clamp(min=0.005)
        widening[at] = margin * torch.tensor([0, -1, 1])
        for name, chosen in (("simulated", ~real), ("invoices", real)):
            known = chosen & ~truth.isnan().numpy()
            if known.sum() > 2:
                print(
                    f"{reading}, {known.sum()} {name}, out of fold: "
                    f"SROCC {spearmanr(expected[known], truth[known])[0]:.3f}, "
                    f"MAE {(expected - truth)[known].abs().mean():.3f}, widened by {margin:.3f}"
                )
    return heads, widening
