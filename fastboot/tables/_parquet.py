"""Parquet files, through the optional pyarrow."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fastboot.tables._grid import Block, check_shape


@contextmanager
def _pyarrow() -> Iterator[Any]:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise ImportError("reading Parquet needs pyarrow: pip install 'fastboot-nn[parquet]'") from None
    try:
        yield pyarrow
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(
            f"the Parquet file is damaged, or holds more than numbers and text ({reason})"
        ) from None


class ParquetGrid:
    """A grid whose "lines" are the file's rows, counted from 1."""

    def __init__(self, path: Path, decimal: str | None) -> None:
        self._path = path
        self.decimal = decimal or "."
        with _pyarrow() as arrow, arrow.parquet.ParquetFile(path) as file:
            schema = file.schema_arrow
            check_shape(file.metadata.num_rows, len(schema))
            self.header: list[str] | None = list(schema.names)
            self.width = self.n_filled = len(schema)
            self.declared_text: Collection[int] = [
                column for column, kind in enumerate(schema.types) if arrow.types.is_dictionary(kind)
            ]
            self.durations: Mapping[int, str] = {
                column: f"timedelta64[{kind.unit}]"
                for column, kind in enumerate(schema.types)
                if arrow.types.is_duration(kind)
            }

    def blocks(self, numbers: Collection[int], texts: Collection[int]) -> Iterator[Block]:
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
