"""Plots. Each takes a result and an optional matplotlib `ax`, and returns the axes."""

from fastboot.plots._theory import proportion_bars, proportion_bounds, proportion_curve

__all__ = ["proportion_bars", "proportion_bounds", "proportion_curve"]
