"""Flags whose value is a list of numbers."""

import argparse


def whole_numbers(text: str) -> tuple[int, ...]:
    """Read "16,8"."""
    try:
        return tuple(int(word) for word in text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be whole numbers separated by commas, got {text!r}") from None


def real_numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be numbers with commas between, got {text!r}") from None


def layer_sizes(text: str) -> tuple[int, ...]:
    """Read `--hidden`, where 0 is a linear model."""
    sizes = whole_numbers(text)
    return () if sizes == (0,) else sizes
