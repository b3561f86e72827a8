"""A head: from the crops' summaries and the page's measures to expected recall."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from legibly.score.analysis import ENGINES
from training.loop import soft_loss
from training.scorer.examples import READINGS
from training.scorer.reader import SUCCESSES, SUMMARY

Pages = dict[str, Tensor]

_WIDTH = 48
_INPUT_NOISE = 0.3
_BATCH_PAGES, _BATCH_CROPS = 64, 24
# RapidOCR gains little from enhancing and has few labels, so that output follows its plain one.
_TIES = torch.tensor([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 0.3]])
_GLYPH_FIGURES = sum(SUMMARY.values()) + 2  # The first two crop measures are the text's size.
_SUCCESS_AT = sum(SUMMARY.values()) - len(SUCCESSES)
_OWN_SUCCESS = [_SUCCESS_AT + SUCCESSES.index(each) for each in ENGINES for _ in range(2)]
_QUANTILES = torch.tensor([0.05, 0.95])


class Standardise(nn.Module):
    """Also clips, so that a page unlike any in training cannot send an input far out of range."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", examples.mean(0))
        self.register_buffer("deviation", examples.std(0) + 0.05)

    def forward(self, values: Tensor) -> Tensor:
        scaled = ((values - self.mean) / self.deviation).clamp(-4, 4)
        return scaled + _INPUT_NOISE * torch.randn_like(scaled) if self.training else scaled


class Head(nn.Module):
    """A word is read if the engine finds it on the page, and then makes out its glyphs.

    The two chances are modelled apart and multiplied. The second starts from the reader's own
    estimate, which keeps a few thousand pages from being learnt by heart.
    """

    def __init__(self, pages: Pages) -> None:
        super().__init__()
        crops, measures = pages["crops"][pages["weights"] > 0], pages["measures"]
        self.crop_scale, self.page_scale = Standardise(crops), Standardise(measures)
        outputs = len(READINGS)
        self.made_out = nn.Sequential(
            nn.Linear(2 * _GLYPH_FIGURES, 16), nn.SiLU(), nn.Linear(16, outputs)
        )
        self.crop_in = nn.Linear(crops.shape[1], _WIDTH)
        self.page_in = nn.Linear(measures.shape[1] + crops.shape[1], _WIDTH)
        self.crop_layer = nn.Sequential(
            nn.SiLU(), nn.Dropout(0.1), nn.Linear(_WIDTH, _WIDTH), nn.SiLU()
        )
        self.words = nn.Linear(crops.shape[1], 1)
        nn.init.zeros_(self.words.weight)
        self.found = nn.Linear(_WIDTH, outputs)
        self.bounds = nn.Sequential(
            nn.Linear(_WIDTH + measures.shape[1] + 2 * outputs, _WIDTH),
            nn.SiLU(),
            nn.Dropout(0.1),
            nn.Linear(_WIDTH, 2 * outputs),
        )

    def forward(self, crops: Tensor, weights: Tensor, measures: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of recall (page x reading x (expected, low, high)), and of each crop's."""
        shares, page, scaled = weights[..., None], self.page_scale(measures), self.crop_scale(crops)
        usual = (shares * scaled).sum(1)
        glyphs = scaled[..., :_GLYPH_FIGURES]
        glyphs = torch.cat([glyphs, usual[:, None, :_GLYPH_FIGURES].expand_as(glyphs)], 2)
        context = self.page_in(torch.cat([page, usual], 1))
        hidden = self.crop_layer(self.crop_in(scaled) + context[:, None])
        made_out = (crops[..., _OWN_SUCCESS] + self.made_out(glyphs) @ _TIES).sigmoid()
        crop_recall = made_out * (2 + self.found(hidden) @ _TIES).sigmoid()
        # A crop of short words counts for more than its length, and one of a logo for less.
        words = shares * (2 * (self.words(scaled) / 2).tanh()).exp()
        expected = _logit((words * crop_recall).sum(1) / words.sum(1))

        # Fitting the bounds must not pull on the estimate.
        centre, traits = expected.detach(), (shares * hidden).sum(1).detach()
        margins = self.bounds(torch.cat([traits, page, centre / 3, centre.abs() / 3], 1))
        below, above = (2 * functional.softplus(margins)).chunk(2, 1)
        return torch.stack([expected, centre - below, centre + above], 2), _logit(crop_recall)


def _logit(shares: Tensor) -> Tensor:
    return (0.002 + 0.996 * shares).logit()


def rows_of(pages: Pages, rows: np.ndarray) -> Pages:
    return {name: values[rows] for name, values in pages.items()}


def run_head(head: Head, pages: Pages) -> tuple[Tensor, Tensor]:
    return head(pages["crops"], pages["weights"], pages["measures"])


def _batch(pages: Pages, rows: np.ndarray) -> Pages:
    """Of each page, crops that are spread evenly over its text, so that they count alike."""
    at = torch.from_numpy(rows)[:, None]
    marks = (torch.arange(_BATCH_CROPS) + torch.rand(len(rows), 1)) / (_BATCH_CROPS + 0.01)
    chosen = torch.searchsorted(pages["weights"][rows].cumsum(1), marks)
    return {
        **{name: pages[name][at, chosen] for name in ("crops", "crop_recall")},
        **{name: pages[name][rows] for name in ("measures", "recall")},
        "weights": torch.full(chosen.shape, 1 / _BATCH_CROPS),
    }


def train_head(pages: Pages, odds: np.ndarray, steps: int, seed: int) -> Head:
    """`odds` says how often each page is drawn."""
    torch.manual_seed(seed)
    rng, head, ladder = np.random.default_rng(seed), Head(pages), odds.cumsum()
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.2, fused=True)
    for step in range(steps):
        batch = _batch(pages, np.searchsorted(ladder, rng.uniform(0, ladder[-1], _BATCH_PAGES)))
        recall, crop_recall = run_head(head, batch)
        misses = (batch["recall"][..., None] - recall[..., 1:].sigmoid()).nan_to_num()
        loss = (
            soft_loss(recall[..., 0], batch["recall"])
            + 2.5 * soft_loss(crop_recall, batch["crop_recall"])
            + 4 * torch.maximum(_QUANTILES * misses, (_QUANTILES - 1) * misses).mean()
        )
        optimiser.param_groups[0]["lr"] = 8e-3 * min((step + 1) / 50, 1 - step / steps)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return head.eval()
