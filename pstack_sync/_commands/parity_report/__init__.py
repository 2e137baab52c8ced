"""`parity-report`: what differs from upstream, why, what was lost, and what is not proven."""
