"""Sizes past which input is refused. They are far above real use, and keep every index within 32 bits."""

MAX_ROWS = 100_000_000
MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000
MAX_INPUTS = 100_000
MAX_LAYERS = 32
MAX_WEIGHTS = 10_000_000
# Squares of larger values, summed over rows, would overflow float64 when a column is standardised.
MAX_VALUE = 1e140
