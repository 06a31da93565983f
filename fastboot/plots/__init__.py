"""Plots. Each takes a result and an optional matplotlib `ax`, and returns the axes."""

__all__: list[str] = []
