"""The training loop that both networks use: seeded, in bfloat16 where it pays, and resumable."""

import io
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from legibly.files import write_atomic
from training.chance import Rng

_SAVE_EVERY = 250
_WARM_UP = 150
_DECAYING_SHARE = 0.8
_WEIGHT_DECAY = 0.05

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def on_device(values: np.ndarray) -> Tensor:
    return torch.from_numpy(values).to(DEVICE, non_blocking=True)


def fast_arithmetic() -> torch.autocast:
    is_fast = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=is_fast)


class Block(nn.Sequential):
    """A convolution, normalised and rectified."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int | tuple = 3, stride: int | tuple = 1, **options
    ) -> None:
        same = np.broadcast_to(kernel, 2) // 2 * options.get("dilation", 1)
        options = {"padding": same.tolist(), "bias": False} | options
        convolution = nn.Conv2d(inputs, outputs, kernel, stride, **options)
        super().__init__(convolution, nn.BatchNorm2d(outputs, momentum=0.03), nn.ReLU(inplace=True))


class Muon(torch.optim.Optimizer):
    """Momentum whose every direction is given the same length (Jordan and others, 2024).

    It needs far fewer steps than Adam. PyTorch's own takes no convolutions.
    """

    def __init__(self, weights: list[Tensor]) -> None:
        super().__init__(weights, {"lr": 0})

    @torch.no_grad()
    def step(self) -> None:
        [group] = self.param_groups
        for weight in group["params"]:
            gradient = weight.grad.reshape(len(weight), -1)
            if not self.state[weight]:
                self.state[weight]["momentum"] = torch.zeros_like(gradient)
            momentum = self.state[weight]["momentum"]
            update = gradient.lerp(momentum.lerp_(gradient, 0.05), 0.95)
            update /= update.norm() + 1e-7
            with fast_arithmetic():
                for _ in range(4):  # Newton-Schulz steps toward the nearest orthogonal matrix.
                    gram = update @ update.T
                    gram = gram.addmm(gram, gram, beta=-4.775, alpha=2.0315)
                    update = update.addmm(gram, update, beta=3.4445)
            size = 0.2 * max(update.shape) ** 0.5  # That of Adam's steps, so that one rate serves.
            weight.mul_(1 - group["lr"] * _WEIGHT_DECAY)
            weight.sub_(update.view(weight.shape), alpha=group["lr"] * size)


def train(
    network: nn.Module,
    losses: Callable[[int, Rng], dict[str, Tensor]],
    checkpoint: Path,
    steps: int,
    rate: float,
    seed: int,
    start: Path | None = None,
) -> None:
    """Carries on from `checkpoint`, or else from the weights in the ONNX file `start`.

    `losses` draws a step's batch and runs the network on it.
    """
    if start:
        load_weights(network, start)
    network.to(DEVICE, memory_format=torch.channels_last).train()
    # The first and last layers are no maps between features, which is what Muon is for.
    layers = [each for each in network.modules() if isinstance(each, nn.Conv2d)]
    inner = [each.weight for each in layers if each.bias is None and each.in_channels > 1]
    others = [each for each in network.parameters() if all(each is not one for one in inner)]
    optimisers = (
        Muon(inner),
        torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True),
    )
    done = 0
    if checkpoint.exists():
        done, state, moments = torch.load(checkpoint, DEVICE)
        for part, stored in zip((network, *optimisers), (state, *moments), strict=True):
            part.load_state_dict(stored)
    recent, began = [], time.monotonic()
    for step in range(done, steps):
        parts = losses(step, np.random.default_rng([seed, step]))
        network.zero_grad()
        sum(parts.values()).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3)
        share = min((step + 1) / _WARM_UP, 1, (1 - step / steps) / _DECAYING_SHARE)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * share
            optimiser.step()
        recent.append(torch.stack([*parts.values()]).detach())
        if (step + 1) % _SAVE_EVERY == 0 or step + 1 == steps:
            means = zip(parts, torch.stack(recent).mean(0).tolist(), strict=True)
            figures = " ".join(f"{name} {mean:.3f}" for name, mean in means)
            print(f"{step + 1}/{steps} {figures} ({time.monotonic() - began:.0f} s)", flush=True)
            recent, saved = [], io.BytesIO()
            moments = [each.state_dict() for each in optimisers]
            torch.save((step + 1, network.state_dict(), moments), saved)
            write_atomic(checkpoint, saved.getvalue())
    network.cpu().eval()


def soft_loss(logits: Tensor, shares: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Cross-entropy against shares from 0 to 1, over those that are known."""
    known = ~shares.isnan() * weights
    losses = nn.functional.binary_cross_entropy_with_logits(
        logits, shares.nan_to_num(), reduction="none"
    )
    return (losses * known).sum() / known.sum().clamp(min=1e-6)


def class_loss(logits: Tensor, classes: Tensor) -> Tensor:
    """Cross-entropy over the classes that are known; the others are -1."""
    total = nn.functional.cross_entropy(logits, classes.long(), ignore_index=-1, reduction="sum")
    return total / (classes >= 0).sum().clamp(min=1)


def distance_loss(values: Tensor, truth: Tensor, weights: Tensor | float = 1.0) -> Tensor:
    """Mean absolute error, over what is known."""
    known = (~truth.isnan() * weights).expand_as(truth)
    return ((values - truth.nan_to_num()).abs() * known).sum() / known.sum().clamp(min=1e-6)


def squared_loss(values: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    return distance_loss((values - truth).square(), torch.zeros_like(truth), weights)


def as_onnx(
    network: nn.Module, inputs: dict[str, Tensor], axes: dict[str, dict], fold: bool = False
) -> bytes:
    """Of a network that takes `inputs` in order, and returns a dictionary."""
    file = io.BytesIO()
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        file,
        input_names=list(inputs),
        output_names=list(network(*inputs.values())),
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
        do_constant_folding=fold,
    )
    return file.getvalue()


def load_weights(network: nn.Module, file: Path) -> None:
    """From what `as_onnx` wrote without folding, which keeps each weight under its name."""
    stored = {each.name: numpy_helper.to_array(each) for each in onnx.load(file).graph.initializer}
    for name, values in network.state_dict().items():
        if name in stored:  # A layer that is newer than the file keeps its first weights.
            values.copy_(torch.tensor(stored[name]))
