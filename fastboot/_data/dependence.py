"""Moved."""

from fastboot._data.training_record.dependence import factor_loadings  # noqa: F401
