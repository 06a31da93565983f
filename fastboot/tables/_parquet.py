"""Parquet files, through the optional pyarrow."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import numpy as np

from fastboot.tables._grid import Block, Grid, check_shape

_HEAD_CELLS = 100_000


@contextmanager
def _pyarrow() -> Iterator[Any]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise ImportError("reading Parquet needs pyarrow: pip install pyarrow") from None
    try:
        yield pyarrow
    except (pyarrow.ArrowException, OSError, UnicodeError, JSONDecodeError, KeyError) as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(
            f"the Parquet file is damaged, or holds more than numbers and text ({reason})"
        ) from None


class ParquetGrid(Grid):
    """A grid whose "lines" are the file's rows, counted from 1."""

    def __init__(self, path: Path, decimal: str | None) -> None:
        self._path, self.decimal = path, decimal or "."
        with _pyarrow() as arrow, arrow.parquet.ParquetFile(path) as file:
            schema, n_rows = file.schema_arrow, file.metadata.num_rows
            check_shape(n_rows, len(schema))
            if not n_rows:
                raise ValueError("the Parquet file has no rows")
            self.header, self.width, self.n_filled = list(schema.names), len(schema), len(schema)
            # Parquet keeps only categories of text, and no index; pandas writes down the rest.
            frame = schema.pandas_metadata or {}
            levelled = {
                one.get("field_name")
                for one in frame.get("columns", ())
                if one["pandas_type"] == "categorical"
            }
            fields = list(enumerate(schema))
            self.declared_text = [
                i for i, one in fields if arrow.types.is_dictionary(one.type) or one.name in levelled
            ]
            self.durations = {
                i: f"timedelta64[{one.type.unit}]" for i, one in fields if arrow.types.is_duration(one.type)
            }
            self.aside = {i: "index" for i, one in fields if one.name in frame.get("index_columns", ())}
            first = next(file.iter_batches(_HEAD_CELLS // len(schema) + 1)).columns
            words = [one.to_pylist() if "string" in str(one.type) else [0] * len(one) for one in first]
            self.head = [(0, [str(cell) for cell in row]) for row in zip(*words, strict=True)]

    def blocks(self, numbers: Collection[int], texts: Collection[int], mark: str) -> Iterator[Block]:
        with _pyarrow() as arrow, arrow.parquet.ParquetFile(self._path) as file:
            numeric = (arrow.types.is_integer, arrow.types.is_floating, arrow.types.is_decimal)
            start = 1
            for batch in file.iter_batches():
                batch.validate(full=True)  # bad text would otherwise fail later, inside pandas
                cells = {}
                for column in (*numbers, *texts):
                    values = batch.column(column)
                    if column in numbers and any(test(values.type) for test in numeric):
                        values = values.cast(arrow.float64(), safe=False)
                    elif not arrow.types.is_boolean(values.type):  # which Python spells True, as a CSV does
                        values = values.cast(arrow.string())
                    cells[column] = values.to_pandas()
                yield np.arange(start, start + batch.num_rows), cells
                start += batch.num_rows
