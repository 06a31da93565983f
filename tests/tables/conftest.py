import itertools
import warnings

import pytest

from fastboot.exceptions import DataWarning


@pytest.fixture(autouse=True)
def _quiet():
    """These tests read `Table.warnings`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        yield


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file whose name says nothing of its format."""
    numbers = itertools.count()

    def save(content):
        path = tmp_path / f"table{next(numbers)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save
