"""The port as a pure function of upstream's bytes and the declared deltas."""

from pstack_sync._core.render.pipeline import render, render_once
from pstack_sync._core.render.rendered import Rendered, Shipped, Step

__all__ = ["Rendered", "Shipped", "Step", "render", "render_once"]
