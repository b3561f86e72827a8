"""The first stage: a tiny line recogniser. How sure it is, and what it sees, feed the second."""

import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from legibly.score.network import CONTENTS, FAULTS
from training.scorer.examples import ALPHABET, OTHER_LETTERS, PUNCTUATION, Example

CROP_CONTENTS = len(CONTENTS) - 1  # Only a whole page is blank.
SUMMARY = (8, CROP_CONTENTS, len(FAULTS), 2)
"""A crop's summary: confidence figures, content, faults, and (Tesseract's, its own) success."""

_WIDTH = 128
_BATCH = 96


def _block(
    inputs: int,
    outputs: int,
    kernel: tuple[int, int],
    stride: tuple[int, int] = (1, 1),
    *,
    flat: bool = False,
    dilation: int = 1,
) -> nn.Module:
    padding = 0 if flat else kernel[0] // 2, dilation * (kernel[1] // 2)
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.eye = nn.Sequential(
            _block(1, 16, (5, 5), (2, 2)),
            _block(16, 48, (3, 3), (2, 2)),
            _block(48, 48, (3, 3)),
            _block(48, 80, (3, 3), (2, 1)),
            _block(80, _WIDTH, (3, 1), flat=True),
        )
        self.context = nn.ModuleList(_block(_WIDTH, _WIDTH, (1, 3), dilation=1) for _ in range(2))
        self.letters = nn.Conv2d(_WIDTH, len(ALPHABET), 1)
        self.looks = _block(_WIDTH, 64, (1, 1))
        self.judge = nn.Sequential(
            nn.Linear(64 + SUMMARY[0], 64), nn.ReLU(), nn.Linear(64, sum(SUMMARY[1:]))
        )
        groups = "0123456789", PUNCTUATION, OTHER_LETTERS
        member = [[letter in group for group in groups] for letter in ALPHABET[1:]]
        self.register_buffer("groups", torch.tensor(member).float())

    def forward(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        """Letter log-probabilities (crop x frame x letter) and each crop's `SUMMARY`."""
        centred = crops[:, None] - crops.mean((1, 2))[:, None, None, None]
        scaled = centred / (centred.square().mean((2, 3), keepdim=True).sqrt() + 2)
        frames = self.eye(scaled)
        for layer in self.context:
            frames = frames + layer(frames)
        letters = self.letters(frames)[:, :, 0].transpose(1, 2).float().log_softmax(2)
        confidence = self._confidence(letters.detach())
        judged = self.judge(torch.cat([self.looks(frames).mean((2, 3)).float(), confidence], 1))
        return letters, torch.cat([confidence, judged.float()], 1)

    def _confidence(self, letters: Tensor) -> Tensor:
        inner = letters[:, 2:-2, 1:]  # Letters at the ends are cut, and class 0 is "nothing here".
        chances = inner.exp()
        presence = chances.sum(2) + 1e-6
        count = presence.sum(1) + 0.05
        sureness = chances.amax(2) / presence
        entropy = -(chances * (inner - presence.log()[..., None])).sum((1, 2))
        figures = [
            count.log(),
            (presence * sureness).sum(1) / count,
            (presence * sureness**8).sum(1) / count,
            (entropy / count + 0.02).log(),
            (presence * (1 - presence)).sum(1) / count,
        ]
        return torch.cat(
            [torch.stack(figures, 1), chances.sum(1) @ self.groups / count[:, None]], 1
        )


def train_reader(strips: list[Example], checkpoint: Path, steps: int, seed: int) -> Reader:
    """Carries on from `checkpoint`."""
    torch.manual_seed(seed)
    reader = Reader().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(reader.parameters(), weight_decay=0.05, fused=True)
    done = 0
    if checkpoint.exists():
        done, weights, moments = torch.load(checkpoint)
        reader.load_state_dict(weights)
        optimiser.load_state_dict(moments)
    data = {
        name: torch.from_numpy(np.concatenate([strip[name] for strip in strips]))
        for name in ("crops", "crop_content", "crop_recall", "crop_faults")
    }
    spelled = [letters for strip in strips for letters in strip["crop_letters"]]
    # Crops without letters are plentiful and teach little.
    odds = np.where(data["crop_content"] == CONTENTS.index("none"), 0.3, 1).cumsum()
    recent, start = [], time.process_time()
    for step in range(done, steps):
        rng = np.random.default_rng([seed, step])
        chosen = np.searchsorted(odds, rng.uniform(0, odds[-1], _BATCH))
        batch = {name: values[chosen] for name, values in data.items()}
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            letters, summary = reader(_varied(batch["crops"].float(), rng))
        losses = _losses(letters, summary, batch, [spelled[each] for each in chosen])
        optimiser.param_groups[0]["lr"] = 4e-3 * min((step + 1) / 200, 1.4 * (1 - step / steps), 1)
        optimiser.zero_grad()
        losses.sum().backward()
        nn.utils.clip_grad_norm_(reader.parameters(), 3)
        optimiser.step()
        recent.append(losses.detach())
        if (step + 1) % 500 == 0 or step + 1 == steps:
            figures = torch.stack(recent).mean(0).numpy().round(3)
            print(
                f"reader {step + 1}/{steps} {figures} {time.process_time() - start:.0f} s",
                flush=True,
            )
            recent = []
            torch.save(
                (step + 1, reader.state_dict(), optimiser.state_dict()),
                draft := checkpoint.with_suffix(".part"),
            )
            draft.replace(checkpoint)
    return reader.eval()


def _varied(crops: Tensor, rng: np.random.Generator) -> Tensor:
    """Small changes of place, size, slant and tone, which leave the labels true."""
    count = len(crops)
    jitter = rng.normal(0, [[0.008, 0.008, 0.008], [0.03, 0.06, 0.05]], (count, 2, 3))
    grid = functional.affine_grid(
        torch.tensor(np.eye(2, 3) + jitter).float(), crops[:, None].shape, False
    )
    moved = functional.grid_sample(crops[:, None], grid, padding_mode="border", align_corners=False)
    # Resampling blurs a little, so half of the crops stay as inference sees them.
    crops = torch.cat([moved[: count // 2, 0], crops[count // 2 :]])
    return 255 * (crops / 255 + 1e-3) ** torch.tensor(rng.lognormal(0, 0.2, (count, 1, 1))).float()


def _losses(letters: Tensor, summary: Tensor, batch: dict[str, Tensor], spelled: list) -> Tensor:
    _, content, faults, success = summary.split(SUMMARY, 1)
    known = torch.tensor([each is not None for each in spelled])
    targets = [each for each in spelled if each is not None]
    lengths = torch.tensor([len(each) for each in targets])
    spelling = functional.ctc_loss(
        letters[known].transpose(0, 1),
        torch.tensor([letter for each in targets for letter in each]),
        torch.full_like(lengths, letters.shape[1]),
        lengths,
        reduction="none",
        zero_infinity=True,
    )
    own_success = torch.full((len(known),), torch.nan)
    own_success[known] = torch.where(
        spelling > 0, (-spelling.detach() / (lengths + 1)).exp(), torch.nan
    )
    successes = torch.stack([batch["crop_recall"][:, 0].float(), own_success], 1)
    strengths = batch["crop_faults"].float().clamp(max=1)
    return torch.stack(
        [
            spelling.sum() / lengths.sum(),
            0.5 * functional.cross_entropy(content, batch["crop_content"]),
            3 * soft_loss(faults, strengths),
            1.5 * soft_loss(success, successes),
        ]
    )


def soft_loss(logits: Tensor, shares: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Cross-entropy against shares from 0 to 1, over those that are known."""
    known = ~shares.isnan() * weights
    losses = functional.binary_cross_entropy_with_logits(
        logits, shares.nan_to_num(), reduction="none"
    )
    return (losses * known).sum() / known.sum().clamp(min=1e-6)
