"""Batches of the page network's examples, turned, mirrored and toned at random."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from legibly.networks.page import CONTENTS
from training.chance import Rng
from training.loop import DEVICE, on_device
from training.page.examples import Example
from training.page.labels import MAPS

Batch = dict[str, Tensor]

_LABELS = "content", "words_missing", "missing_share", "direction"
_SIDEWAYS_SHARE, _UPSIDE_DOWN_SHARE, _MIRRORED_SHARE = 0.25, 0.12, 0.25


class Batches:
    """A batch holds one shape. A GPU keeps the examples decoded, or it would wait for them."""

    def __init__(self, examples: list[Example], size: int) -> None:
        self.size, self.groups = size, defaultdict(list)
        for example in examples:
            self.groups[example.shape].append(example)
        self.decoded = {
            shape: _decoded(group) for shape, group in self.groups.items() if DEVICE.type != "cpu"
        }

    def draw(self, rng: Rng) -> Batch:
        """Upright and sideways pages are mixed, or normalising would hide which is which."""
        sizes = {shape: len(group) for shape, group in self.groups.items()}
        shape = list(sizes)[rng.choice(len(sizes), p=_shares([*sizes.values()]))]
        shape = shape[::-1] if rng.random() < _SIDEWAYS_SHARE else shape
        odds = [
            (1 - _SIDEWAYS_SHARE) * sizes.get(shape, 0),
            _SIDEWAYS_SHARE * sizes.get(shape[::-1], 0),
        ]
        upright, lying = rng.multinomial(self.size, _shares(odds))
        parts = [self._some(shape, upright, rng)] if upright else []
        parts += [_on_their_side(self._some(shape[::-1], lying, rng))] if lying else []
        batch = {name: torch.cat([part[name] for part in parts]) for name in parts[0]}
        over = rng.random(self.size) < np.repeat([_UPSIDE_DOWN_SHARE, 0.5], [upright, lying])
        _flip(batch, over, rng.random(self.size) < _MIRRORED_SHARE)
        _tone(batch, rng)
        return batch | dict(zip(MAPS, batch["maps"].float().unbind(1), strict=True))

    def _some(self, shape: tuple[int, ...], count: int, rng: Rng) -> Batch:
        chosen = rng.integers(len(self.groups[shape]), size=count)
        if not self.decoded:
            return _decoded([self.groups[shape][at] for at in chosen])
        rows = on_device(chosen)
        return {name: values[rows] for name, values in self.decoded[shape].items()}


def _shares(odds: list[float]) -> np.ndarray:
    return np.divide(odds, sum(odds))


def _decoded(examples: list[Example]) -> Batch:
    with ThreadPoolExecutor() as pool:
        pixels = np.stack([*pool.map(Example.pixels, examples)])
        maps = np.stack([*pool.map(Example.maps, examples)])
    labels = {name: np.float32([getattr(each, name) for each in examples]) for name in _LABELS}
    arrays = labels | {"pixels": pixels[:, None], "maps": maps}
    return {name: on_device(values) for name, values in arrays.items()}


def _directions(batch: Batch) -> tuple[Tensor, Tensor]:
    """Views of the maps' and the page's (cosine, sine) of twice the angle."""
    first = MAPS.index("cos")
    return batch["maps"][:, first : first + 2], batch["direction"][..., None, None]


def _on_their_side(batch: Batch) -> Batch:
    batch |= {name: batch[name].rot90(1, (2, 3)) for name in ("pixels", "maps")}
    for direction in _directions(batch):
        direction *= -1
    return batch


def _flip(batch: Batch, over: np.ndarray, mirrored: np.ndarray) -> None:
    for axis, chosen in ((2, over), (3, over ^ mirrored)):
        rows = on_device(np.flatnonzero(chosen))
        for name in ("pixels", "maps"):
            batch[name].index_copy_(0, rows, batch[name].index_select(0, rows).flip(axis))
    for direction in _directions(batch):
        direction[:, 1] *= on_device(np.where(mirrored, -1, 1)[:, None, None])


def _tone(batch: Batch, rng: Rng) -> None:
    shape = len(batch["pixels"]), 1, 1, 1
    toned = rng.random(shape) < 0.6
    gamma = on_device(np.float32(rng.lognormal(0, 0.2, shape) ** toned))
    gamma[batch["content"] == CONTENTS.index("dark")] = 1
    gain = on_device(np.float32(255 * rng.uniform(0.85, 1, shape) ** toned))
    batch["pixels"] = (
        (batch["pixels"] / 255).add_(1e-6).log_().mul_(gamma).exp_().mul_(gain).round_()
    )
