"""The reader: a tiny line recogniser. How sure it is, and what it sees, feed the heads."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from legibly.networks.crops import COLUMNS, ROWS
from legibly.networks.reader import FAULTS, MARKS, SCRIPTS, SIDES
from training.chance import Rng
from training.loop import (
    Block,
    as_onnx,
    class_loss,
    distance_loss,
    fast_arithmetic,
    on_device,
    soft_loss,
    train,
)
from training.scorer.crops import ALPHABET, OTHER_LETTERS, PUNCTUATION, Examples

SUCCESSES = ("tesseract", "rapidocr", "legible", "own")
_JUDGED = {
    "marks": len(MARKS), "scripts": len(SCRIPTS), "faults": len(FAULTS),
    "successes": len(SUCCESSES), "sides": len(SIDES), "pose": 2,
}  # fmt: skip
_CONFIDENCE = 8
SUMMARY = {"confidence": _CONFIDENCE} | {name: _JUDGED[name] for name in [*_JUDGED][:4]}
"""The parts of a crop's summary, and how many figures each has."""

_WIDTH, _FEATURES = 128, 96
_POSE_UNITS = 0.2, 3.0  # of log size, and degrees
_TALLEST_PX = 40  # Few blocks have larger text, and it looks no different in a crop.
_INVERTED_SHARE, _TURNED_SHARE = 0.1, 0.15  # of each batch


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.eye = nn.Sequential(
            Block(1, 16, 5, 2),
            Block(16, 32, 3, 2),
            Block(32, 64, 3, (2, 1)),
            Block(64, 64),
            Block(64, _WIDTH, (ROWS // 8, 1), padding=0),
        )
        self.context = nn.ModuleList(Block(_WIDTH, _WIDTH, (1, 3)) for _ in range(2))
        self.letters = nn.Conv2d(_WIDTH, len(ALPHABET), 1)
        self.looks = Block(_WIDTH, 64, 1)
        self.inner = nn.Sequential(nn.Linear(3 * 64 + _CONFIDENCE + 2, _FEATURES), nn.SiLU())
        self.judge = nn.Linear(_FEATURES, sum(_JUDGED.values()))
        groups = "0123456789", PUNCTUATION, OTHER_LETTERS
        member = [[letter in group for group in groups] for letter in ALPHABET[1:]]
        self.register_buffer("groups", torch.tensor(member).float())
        self.register_buffer("ramp", torch.linspace(-2, 2, COLUMNS // 4))

    def raw(self, crops: Tensor, heights: Tensor) -> dict[str, Tensor]:
        """Logits. `letters` are crop x frame x letter."""
        centred = crops[:, None] - crops.mean((1, 2))[:, None, None, None]
        spread = centred.square().mean((2, 3), keepdim=True).sqrt() + 2
        frames = self.eye(centred / spread)
        for layer in self.context:
            frames = frames + layer(frames)
        letters = self.letters(frames)[:, :, 0].transpose(1, 2).float().log_softmax(2)
        confidence, looks = self._confidence(letters.detach()), self.looks(frames)[:, :, 0].float()
        # How the looks change from left to right tells the slope of the line.
        pooled = looks.mean(2), looks.amax(2) / 2, (looks * self.ramp).mean(2)
        scale = (heights.clamp(max=_TALLEST_PX).log() - 2.5)[:, None], spread.log()[:, 0, 0] - 3
        features = self.inner(torch.cat([*pooled, confidence, *scale], 1))
        judged = self.judge(features).float().split(list(_JUDGED.values()), 1)
        inner = {"letters": letters, "confidence": confidence, "features": features}
        return dict(zip(_JUDGED, judged, strict=True)) | inner

    def forward(self, crops: Tensor, heights: Tensor) -> dict[str, Tensor]:
        """The fields of `legibly.networks.reader.Reading`."""
        out = self.raw(crops, heights)
        log_size, turn_deg = (out["pose"] * torch.tensor(_POSE_UNITS)).unbind(1)
        chances = {name: out[name].softmax(1) for name in ("marks", "sides", "scripts")}
        chances["faults"] = out["faults"].sigmoid()
        return chances | {
            "legible": out["successes"][:, SUCCESSES.index("legible")].sigmoid(),
            "ease": out["successes"][:, SUCCESSES.index("tesseract")].sigmoid(),
            "summary": torch.cat([(out | chances)[name] for name in SUMMARY], 1),
            "features": out["features"],
            "size": log_size.exp(),
            "turn_deg": turn_deg,
        }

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

    def onnx(self) -> bytes:
        inputs = {"crops": torch.rand(3, ROWS, COLUMNS), "heights": torch.ones(3)}
        return as_onnx(self, inputs, {name: {0: "crop"} for name in inputs})


def train_reader(
    examples: Examples, size: int, checkpoint: Path, steps: int, seed: int, start: Path | None
) -> Reader:
    """On batches of `size` crops."""
    torch.manual_seed(seed)
    reader = Reader()
    # Crops without letters teach little, and RapidOCR's labels are few.
    odds = np.where(examples["mark"] == MARKS.index("none"), 0.6, 1)
    odds = (odds + ~np.isnan(examples["rapidocr"])).cumsum()
    tensors = {name: on_device(values) for name, values in examples.items()}

    def losses(_: int, rng: Rng) -> dict[str, Tensor]:
        chosen = on_device(np.searchsorted(odds, rng.uniform(0, odds[-1], size)))
        batch = {name: values[chosen].float() for name, values in tensors.items()}
        _vary(batch, rng)
        with fast_arithmetic():
            out = reader.raw(batch["crops"], batch["heights"])
        return _losses(out, batch)

    train(reader, losses, checkpoint, steps, 2e-3 if start else 4e-3, seed, start)
    return reader


def _vary(batch: dict[str, Tensor], rng: Rng) -> None:
    """Other tones for all, and for the first few another side, on which little else is known."""
    count = len(batch["crops"])
    gamma = on_device(np.float32(rng.lognormal(0, 0.2, (count, 1, 1))))
    crops = batch["crops"] = 255 * (batch["crops"] / 255 + 1e-3) ** gamma
    sides = batch["sides"] = torch.zeros_like(batch["mark"])
    inverted, turned = (round(share * count) for share in (_INVERTED_SHARE, _TURNED_SHARE))
    crops[:inverted], sides[:inverted] = crops[:inverted].flip(1, 2), SIDES.index("upside_down")
    crops[inverted:turned] = crops[inverted:turned].flip(int(rng.integers(1, 3)))
    sides[inverted:turned] = SIDES.index("mirrored")
    sides[batch["mark"] == MARKS.index("none")] = -1
    batch["pose"][inverted:turned, 1] *= -1
    batch["letters"][:turned], batch["script"][:turned] = 0, -1
    for name in SUCCESSES[:3]:
        batch[name][:turned] = torch.nan


def _losses(out: dict[str, Tensor], batch: dict[str, Tensor]) -> dict[str, Tensor]:
    lengths = (batch["letters"] > 0).sum(1)
    known = lengths > 0
    spelling = functional.ctc_loss(
        out["letters"].transpose(0, 1),
        batch["letters"].long(),
        torch.full_like(lengths, out["letters"].shape[1]),
        lengths,
        reduction="none",
        zero_infinity=True,
    )[known]
    batch["own"] = torch.full_like(batch["mark"], torch.nan)
    own = (-spelling.detach() / (lengths[known] + 1)).exp()
    batch["own"][known] = torch.where(spelling > 0, own, torch.nan)
    successes = zip(SUCCESSES, out["successes"].unbind(1), (2, 0.6, 0.8, 0.5), strict=True)
    return {
        "letters": spelling.sum() / lengths.sum().clamp(min=1),
        "marks": 0.6 * class_loss(out["marks"], batch["mark"]),
        "scripts": 0.3 * class_loss(out["scripts"], batch["script"]),
        "sides": 0.5 * class_loss(out["sides"], batch["sides"]),
        "faults": 4 * soft_loss(out["faults"], batch["faults"].clamp(max=1)),
        "pose": 0.8
        * distance_loss(out["pose"], batch["pose"] / on_device(np.float32(_POSE_UNITS))),
    } | {name: weight * soft_loss(logits, batch[name]) for name, logits, weight in successes}
