"""The parity report: its values, and its formats."""
