"""Makes a photo of a page readable: upright, flat, evenly lit, and at the size engines like."""

from legibly.enhance.pipeline import Enhanced, enhance
from legibly.enhance.steps import Step

__all__ = ["Enhanced", "Step", "enhance"]
