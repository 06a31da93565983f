"""Train thousands of small neural networks at once on resamples of a table."""

from fastboot._version import __version__

__all__ = ["__version__"]
