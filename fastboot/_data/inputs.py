"""Moved."""

from fastboot._data.coding.network_inputs import Inputs, most_ramps  # noqa: F401
