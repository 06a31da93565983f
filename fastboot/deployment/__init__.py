"""A linear or additive model as one table of points, in the units of its columns."""

from fastboot.deployment._scorecard import Scorecard, scorecard

__all__ = ["Scorecard", "scorecard"]
