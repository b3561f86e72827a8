"""The page network: a small U-Net with a view of the whole picture at its foot."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from legibly.networks.page import CAUSES, CELL_PX, CONTENTS
from training.chance import Rng
from training.loop import (
    Block,
    as_onnx,
    class_loss,
    distance_loss,
    fast_arithmetic,
    soft_loss,
    squared_loss,
    train,
)
from training.page.batches import Batch, Batches

_MAP_OUTPUTS = {
    "sheet": 1, "seam": 1, "text": 1, "log_height": 1, "direction": 2, "light_on_dark": 1,
    "missing": 1, "causes": len(CAUSES),
}  # fmt: skip
_PAGE_OUTPUTS = {"content": len(CONTENTS), "missing_share": 1, "page_direction": 2}
_WIDTHS = 32, 32, 64, 96
_COLUMN_LENGTHS = 5, 15  # pairs of cells


def _enlarged(coarse: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(coarse, scale_factor=2)[..., : like.shape[2], : like.shape[3]]


def _pooled(maps: Tensor) -> Tensor:
    return torch.cat([maps.mean((2, 3)), functional.adaptive_max_pool2d(maps, 1).flatten(1)], 1)


def _squeezed(out: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: value[:, 0] if value.shape[1] == 1 else value for name, value in out.items()}


def _perceptron(inputs: int, outputs: int) -> nn.Module:
    """Pooled features lie far from zero. Unless they are centred, most units die."""
    return nn.Sequential(
        nn.BatchNorm1d(inputs), nn.Linear(inputs, 96), nn.SiLU(), nn.Linear(96, outputs)
    )


class Patches(nn.Conv2d):
    """A convolution of grey patches that do not overlap."""

    def __init__(self, side: int, outputs: int) -> None:
        super().__init__(1, outputs, side, side)

    def forward(self, grey: Tensor) -> Tensor:
        if not self.training:
            return super().forward(grey)
        # The same sums as a product of matrices, whose gradient takes a tenth of the time.
        side = self.stride[0]
        patches = grey[:, 0].unfold(1, side, side).unfold(2, side, side).flatten(3)
        return functional.linear(patches, self.weight.flatten(1), self.bias).permute(0, 3, 1, 2)


class Gaps(nn.Module):
    """Features from how bare each cell's barest column of pixels is, over many lines.

    A light streak is lost among the gaps between words, until the lines are averaged.
    """

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(2 * len(_COLUMN_LENGTHS), outputs, (1, 3), padding=(0, 1))
        nn.init.zeros_(self.mix.weight)
        nn.init.zeros_(self.mix.bias)

    def forward(self, cell_ink: Tensor) -> Tensor:
        """From the mean ink in each column of pixels, for each row of cells."""
        ink = functional.avg_pool2d(cell_ink, (2, 1), ceil_mode=True)
        columns = torch.cat(
            [functional.avg_pool2d(ink, (n, 1), 1, (n // 2, 0)) for n in _COLUMN_LENGTHS], 1
        )
        least = -functional.max_pool2d(-columns, (1, CELL_PX))
        usual = functional.avg_pool2d(columns, (1, 3 * CELL_PX), (1, CELL_PX), (0, CELL_PX))
        gap = (usual - least).relu() / (usual + 0.005)
        cells = functional.interpolate(
            self.mix(torch.cat([gap, 8 * gap**6], 1)), scale_factor=(2, 1)
        )
        return cells[:, :, : cell_ink.shape[2]]


class PageNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stem, fine, middle, coarse = _WIDTHS
        self.stem = nn.Sequential(
            Patches(4, stem),
            nn.ReLU(),
            nn.Conv2d(stem, fine, 3, 2, 1, bias=False),
        )
        self.from_stem = nn.Sequential(nn.BatchNorm2d(fine), nn.ReLU(inplace=True))
        self.tone = nn.Conv2d(1, fine, 3, padding=1)
        self.gaps = Gaps(fine)
        self.to_fine = Block(fine, fine)
        self.to_middle = nn.Sequential(Block(fine, middle, 3, 2), Block(middle, middle))
        self.to_coarse = Block(middle, coarse, 3, 2)
        self.near = nn.ModuleList(Block(coarse, coarse, dilation=each) for each in (1, 2))
        self.overall = _perceptron(2 * coarse, coarse)
        self.far = nn.ModuleList(Block(coarse, coarse, dilation=each) for each in (4, 1))
        self.from_coarse, self.middle = Block(coarse, middle, 1), Block(middle, middle)
        self.from_middle, self.fine = Block(middle, fine, 1), Block(fine, fine)
        self.maps = nn.Conv2d(fine, sum(_MAP_OUTPUTS.values()), 1)
        self.fault = nn.Conv2d(fine, 1, 1)  # for training alone
        self.page = _perceptron(2 * (coarse + fine), sum(_PAGE_OUTPUTS.values()))
        with torch.no_grad():
            names = [name for name, count in _MAP_OUTPUTS.items() for _ in range(count)]
            start = {"seam": -5, "text": -2, "log_height": 1.3, "light_on_dark": -3, "missing": -4}
            self.fault.bias[:] = -4
            self.maps.bias[:] = torch.tensor([start.get(name, 0) for name in names])

    def _cells(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The features of each cell's detail and gaps, and its grey level."""
        # Means over an axis of their own take a fraction of the time that pooling does.
        rows = pixels.reshape(pixels.shape[0], 1, -1, CELL_PX, pixels.shape[3])
        tone = functional.avg_pool2d(rows.mean(3), (1, CELL_PX))
        ground = functional.interpolate(tone, scale_factor=(1, CELL_PX))[:, :, :, None]
        # Faint print in a shadow should stand out as much as black print on white.
        detail = rows - ground
        detail /= detail.abs().add_(0.12 * ground + 4)
        ink = -detail.clamp(max=0).mean(3)
        return self.stem(3 * detail.reshape(pixels.shape)), self.gaps(ink), tone

    def raw(self, pixels: Tensor) -> dict[str, Tensor]:
        """Logits, from page x 1 x rows x columns of grey levels."""
        # One page fits in the processor's cache at full size, and a batch does not.
        cells = map(self._cells, [pixels] if pixels.is_cuda else pixels[:, None])
        detail, gaps, tone = map(torch.cat, zip(*cells, strict=True))
        fine = self.to_fine(self.from_stem(detail) + gaps + self.tone(tone / 64 - 2))
        middle = self.to_middle(fine)
        coarse = self.to_coarse(middle)
        for layer in self.near:
            coarse = coarse + layer(coarse)
        coarse = coarse + self.overall(_pooled(coarse))[..., None, None]
        for layer in self.far:
            coarse = coarse + layer(coarse)
        middle = self.middle(middle + _enlarged(self.from_coarse(coarse), middle))
        fine = self.fine(fine + _enlarged(self.from_middle(middle), fine))
        maps = self.maps(fine).float().split(list(_MAP_OUTPUTS.values()), 1)
        out = dict(zip(_MAP_OUTPUTS, maps, strict=True)) | {"fault": self.fault(fine).float()}
        # A lost word spans several cells, so one cell alone must not raise the alarm.
        out["missing"] = functional.avg_pool2d(out["missing"], 3, 1, 1, count_include_pad=False)
        figures = self.page(torch.cat([_pooled(coarse), _pooled(fine)], 1)).float()
        figures = figures.split(list(_PAGE_OUTPUTS.values()), 1)
        return _squeezed(out | dict(zip(_PAGE_OUTPUTS, figures, strict=True)))

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        """The fields of `legibly.networks.page.PageMaps`."""
        out = self.raw(pixels)
        del out["fault"]
        out["height"] = out.pop("log_height").clamp(0, 5.5).exp()
        shares = "sheet", "seam", "text", "light_on_dark", "missing", "missing_share"
        out |= {name: out[name].sigmoid() for name in shares}
        odds = out["causes"].clamp(-40, 40).exp()  # ONNX Runtime's softmax of a map is slow.
        return out | {"causes": odds / odds.sum(1, True), "content": out["content"].softmax(1)}

    def onnx(self) -> bytes:
        axes = {"pixels": {2: "rows", 3: "columns"}}
        return as_onnx(self, {"pixels": torch.zeros(1, 1, 200, 136)}, axes)


def train_page_network(
    pages: Batches, patches: Batches, checkpoint: Path, steps: int, seed: int, start: Path | None
) -> PageNetwork:
    torch.manual_seed(seed)
    network = PageNetwork()

    def losses(step: int, rng: Rng) -> dict[str, Tensor]:
        # The statistics of a few pages of one shape are noisy, so they are soon held fixed.
        for layer in network.modules():
            if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
                layer.train(not start and step < 0.01 * steps)
        whole, parts = pages.draw(rng), patches.draw(rng)
        with fast_arithmetic():
            of_whole, of_parts = network.raw(whole["pixels"]), network.raw(parts["pixels"])
        near = _cell_losses(of_parts, parts)
        cells = {name: (x + near[name]) / 2 for name, x in _cell_losses(of_whole, whole).items()}
        return cells | _page_losses(of_whole, whole)

    train(network, losses, checkpoint, steps, 8e-4 if start else 2e-3, seed, start)
    return network


def _evenly(mask: Tensor) -> Tensor:
    """Weights under which a page with little of `mask` counts nearly as much as one with much."""
    return mask / (mask.sum((1, 2), keepdim=True) + 10) ** 0.75


def _cell_losses(out: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
    on_text, direction = _evenly(batch["text"]), torch.stack([batch["cos"], batch["sin"]], 1)
    is_missing, is_sound = batch["missing"] == 1, batch["missing"] == 0
    on_missing = _evenly(is_missing)
    causes = functional.cross_entropy(
        out["causes"], batch["cause"].long().clamp(min=0), reduction="none"
    )
    # The alarm is the highest cell. It should be among the right cells, and never elsewhere.
    peaks = torch.stack([(out["missing"] - 50 * ~at).amax((1, 2)) for at in (is_missing, is_sound)])
    amount = batch["words_missing"].clamp(max=2) / 2
    trust = torch.stack([amount, torch.ones_like(amount)])
    return {
        "text": 1.5 * soft_loss(out["text"], batch["text"])
        + 0.15 * soft_loss(out["text"], batch["text"], on_text),
        "height": 2.5 * distance_loss(out["log_height"], batch["log_height"], on_text),
        # Most lines are level. An absolute error would hold the sine at that median.
        "angle": 12 * squared_loss(out["direction"], direction, on_text[:, None]),
        "inverse": 0.5 * soft_loss(out["light_on_dark"], batch["light_on_dark"], on_text),
        # Finding a fault at all, on the text or not, is far easier to learn, and leads the way.
        "fault": 5 * soft_loss(out["fault"], batch["fault"])
        + 0.3 * soft_loss(out["fault"], batch["fault"], _evenly(batch["fault"])),
        "cells": 5 * soft_loss(out["missing"], batch["missing"])
        + 0.3 * soft_loss(out["missing"], batch["missing"], on_missing),
        "alarm": 1.5 * soft_loss(peaks, peaks.new_tensor([[1], [0]]).expand_as(peaks), trust),
        "cause": 0.2 * (causes * on_missing).sum() / on_missing.sum().clamp(min=1),
    }


def _overlap_loss(logits: Tensor, shares: Tensor) -> Tensor:
    """One less the intersection over union, to which a small sheet matters as much as a large."""
    truth = shares.nan_to_num()
    chances = logits.sigmoid() * ~shares.isnan()
    union = torch.maximum(chances, truth).sum((1, 2))
    return ((chances - truth).abs().sum((1, 2)) / (union + 100)).mean()


def _page_losses(out: dict[str, Tensor], batch: Batch) -> dict[str, Tensor]:
    has_text = batch["direction"].any(1, keepdim=True)
    return {
        # Its gradient swings from batch to batch. With more weight, it drowns the lines' direction.
        "sheet": 1.2 * soft_loss(out["sheet"], batch["sheet"]),
        "overlap": 3 * _overlap_loss(out["sheet"], batch["sheet"]),
        "seam": 8 * soft_loss(out["seam"], batch["seam"]),
        "page_angle": 0.5 * distance_loss(out["page_direction"], batch["direction"], has_text),
        "share": 2 * soft_loss(out["missing_share"], batch["missing_share"]),
        "content": 0.8 * class_loss(out["content"], batch["content"]),
    }
