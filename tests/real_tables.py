"""The public tables that tests and benchmarks read where they lie. They are no part of the project."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("FASTBOOT_TABLES", Path(__file__).parents[2] / "shared" / "data"))


def table_path(name):
    """Return the path of a table, or skip the test if it is absent."""
    if not (FOLDER / name).exists():
        pytest.skip(f"the table {name} is absent")
    return FOLDER / name
