"""Warning classes, so that each kind can be filtered. Bad input raises ValueError or TypeError."""

__all__ = ["ConvergenceWarning", "DataWarning", "EstimateWarning", "FastbootWarning"]


class FastbootWarning(UserWarning):
    """Base of every warning that fastboot gives."""


class ConvergenceWarning(FastbootWarning):
    """Some networks diverged, or did not fit their own sample when they had to."""


class DataWarning(FastbootWarning):
    """Something in the table may make the result misleading."""


class EstimateWarning(FastbootWarning):
    """An estimate is undefined on some resamples, or is known to mislead in this case."""
