"""Plugins: what their manifests declare, where their parts ship, and whether the parts work there."""
