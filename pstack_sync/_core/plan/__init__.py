"""What a sync would write, and what stands in its way: observe the port once, then decide."""

from pstack_sync._core.plan.decide import Options, Plan, plan

__all__ = ["Options", "Plan", "plan"]
