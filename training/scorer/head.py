"""The second stage: from the crops' summaries and the page's measures to expected recall."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from legibly.score.network import CONTENTS
from training.scorer.examples import READINGS, Example
from training.scorer.reader import CROP_CONTENTS, SUMMARY, Reader, soft_loss

_WIDTH = 40
_INPUT_NOISE = 0.35
# RapidOCR gains little from enhancing and has few labels, so that output follows its plain one.
_TIES = torch.tensor([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 0.1]])
_GLYPH_FIGURES = sum(SUMMARY) + 2  # The first two crop measures are the text's size.
_QUANTILES = torch.tensor([0.05, 0.95])


class Standardise(nn.Module):
    """Also clips, so that a page unlike any in training cannot send an input far out of range."""

    def __init__(self, examples: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", examples.mean(0))
        self.register_buffer("deviation", examples.std(0) + 0.02)

    def forward(self, values: Tensor) -> Tensor:
        scaled = ((values - self.mean) / self.deviation).clamp(-4, 4)
        return scaled + _INPUT_NOISE * torch.randn_like(scaled) if self.training else scaled


class Head(nn.Module):
    """A word is read if the engine finds it on the page, and then makes out its glyphs.

    The two chances are modelled apart and multiplied. The second sees the reader's summary and
    the text's size alone, which keeps a few thousand pages from being learnt by heart.
    """

    def __init__(self, pages: dict[str, Tensor]) -> None:
        super().__init__()
        crops, measures = pages["crops"][pages["weights"] > 0], pages["page_measures"]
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
        self.found = nn.Linear(_WIDTH, outputs)
        pooled = _WIDTH + measures.shape[1] + 2 * outputs + CROP_CONTENTS + 1
        self.page_layers = nn.Sequential(
            nn.Linear(pooled, _WIDTH),
            nn.SiLU(),
            nn.Dropout(0.1),
            nn.Linear(_WIDTH, 2 * outputs + len(CONTENTS)),
        )

    def forward(self, crops: Tensor, weights: Tensor, page_measures: Tensor) -> tuple[Tensor, ...]:
        """Logits of recall (page x reading x (expected, low, high)), content and crop recall."""
        contents = crops[..., SUMMARY[0] : SUMMARY[0] + CROP_CONTENTS].softmax(2)
        text = weights[..., None] * (1.001 - contents[..., -1:])
        shares = text / text.sum(1, keepdim=True)
        page, scaled = self.page_scale(page_measures), self.crop_scale(crops)
        usual = (shares * scaled).sum(1)

        glyphs = scaled[..., :_GLYPH_FIGURES]
        glyphs = torch.cat([glyphs, usual[:, None, :_GLYPH_FIGURES].expand_as(glyphs)], 2)
        success = crops[..., sum(SUMMARY) - 2, None]
        hidden = self.crop_layer(
            self.crop_in(scaled) + self.page_in(torch.cat([page, usual], 1))[:, None]
        )
        crop_recall = (success + self.made_out(glyphs) @ _TIES).sigmoid() * (
            2 + self.found(hidden) @ _TIES
        ).sigmoid()
        expected = _logit((shares * crop_recall).sum(1))

        content_shares = (weights[..., None] * contents).sum(1) / weights.sum(1, keepdim=True)
        # Fitting the bounds and the content must not pull on the estimate.
        centre, traits = expected.detach(), (shares * hidden).sum(1).detach()
        pooled = [
            traits,
            page,
            centre / 3,
            centre.abs() / 3,
            4 * content_shares,
            text.sum(1).log1p() / 2,
        ]
        out = self.page_layers(torch.cat(pooled, 1))
        below, above, content = out.split([len(READINGS)] * 2 + [len(CONTENTS)], 1)
        low, high = centre - 2 * functional.softplus(below), centre + 2 * functional.softplus(above)
        return torch.stack([expected, low, high], 2), content, _logit(crop_recall)


def _logit(shares: Tensor) -> Tensor:
    return (0.002 + 0.996 * shares).logit()


@torch.no_grad()
def as_tensors(reader: Reader, examples: list[Example]) -> dict[str, Tensor]:
    """Pages padded to one number of crops, with the reader's summaries in place of pixels."""

    def padded(arrays: list, fill: float) -> Tensor:
        tensors = [torch.as_tensor(each).float() for each in arrays]
        return nn.utils.rnn.pad_sequence(tensors, batch_first=True, padding_value=fill)

    summaries = [reader(torch.tensor(each["crops"]).float())[1] for each in examples]
    return {
        "crops": padded(
            [np.hstack([s, e["crop_measures"]]) for s, e in zip(summaries, examples, strict=True)],
            0,
        ),
        "weights": padded([each["weights"] for each in examples], 0),
        "page_measures": padded([each["page_measures"] for each in examples], 0),
        "recall": padded([each["recall"] for each in examples], 0),
        "crop_recall": padded([each["crop_recall"] for each in examples], np.nan),
        "content": torch.tensor([each["content"] for each in examples]),
    }


def rows_of(pages: dict[str, Tensor], rows: np.ndarray) -> dict[str, Tensor]:
    return {name: values[rows] for name, values in pages.items()}


def run_head(head: Head, pages: dict[str, Tensor]) -> tuple[Tensor, ...]:
    return head(pages["crops"], pages["weights"], pages["page_measures"])


def train_head(pages: dict[str, Tensor], odds: np.ndarray, steps: int, seed: int) -> Head:
    """`odds` says how often each page is drawn."""
    torch.manual_seed(seed)
    rng, head, ladder = np.random.default_rng(seed), Head(pages), odds.cumsum()
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.2, fused=True)
    for step in range(steps):
        batch = rows_of(pages, np.searchsorted(ladder, rng.uniform(0, ladder[-1], 64)))
        recall, content, crop_recall = run_head(head, batch)
        misses = (batch["recall"][..., None] - recall[..., 1:].sigmoid()).nan_to_num()
        loss = (
            soft_loss(recall[..., 0], batch["recall"])
            + 0.7 * soft_loss(crop_recall, batch["crop_recall"])
            + 4 * torch.maximum(_QUANTILES * misses, (_QUANTILES - 1) * misses).mean()
            + 0.3 * functional.cross_entropy(content, batch["content"])
        )
        optimiser.param_groups[0]["lr"] = 8e-3 * min((step + 1) / 50, 1 - step / steps)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return head.eval()
