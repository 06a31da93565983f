"""Parquet files, through the optional pyarrow."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np

from fastboot._text import flag
from fastboot.exceptions import InputError
from fastboot.tables._options import Format
from fastboot.tables._readers.grid import HEAD_CELLS, Block, TypedGrid


@contextmanager
def _pyarrow() -> Iterator[Any]:
    try:
        import pyarrow
        import pyarrow.compute
        import pyarrow.parquet
    except ImportError:
        raise ImportError("reading Parquet needs pyarrow: pip install pyarrow") from None
    try:
        yield pyarrow
    except (pyarrow.ArrowException, OSError, UnicodeError, JSONDecodeError, KeyError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"the Parquet file is damaged ({reason})") from None


def _bytes_text(cell: bytes | None) -> str | None:
    """Older programs store text as bytes. Any other bytes are a key, such as a UUID."""
    if cell is None:
        return None
    try:
        return cell.decode()
    except UnicodeError:
        return str(UUID(bytes=cell)) if len(cell) == 16 else cell.hex()


class ParquetGrid(TypedGrid):
    def __init__(self, path: Path, form: Format, opened: ExitStack) -> None:
        with _pyarrow() as arrow:
            # In nanoseconds, Spark's timestamps would overflow past the year 2262.
            stream = opened.enter_context(arrow.OSFile(str(path)))
            self._file = file = arrow.parquet.ParquetFile(stream, coerce_int96_timestamp_unit="us")
            schema = file.schema_arrow
            super().__init__("Parquet", list(schema.names), file.metadata.num_rows, form)
            # Parquet keeps only categories of text, and no index; pandas writes down the rest.
            frame = schema.pandas_metadata or {}
            categories, self._periods = set(), {}
            for column in frame.get("columns", ()):
                if column["pandas_type"] == "categorical":
                    categories.add(column.get("field_name"))
                if str(column.get("numpy_type")).startswith("period["):
                    self._periods[column.get("field_name")] = column["numpy_type"]
            self.declared_text, self.durations, self.metadata = [], {}, {}
            for position, field in enumerate(schema):
                if arrow.types.is_dictionary(field.type) or field.name in categories:
                    self.declared_text.append(position)
                if arrow.types.is_duration(field.type):
                    self.durations[position] = f"timedelta64[{field.type.unit}]"
                if field.name in frame.get("index_columns", ()):
                    self.metadata[position] = "index"
            first = next(file.iter_batches(HEAD_CELLS // len(schema) + 1))
            texts = (cells.to_pylist() if "string" in str(cells.type) else None for cells in first.columns)
            self._set_head(texts, first.num_rows)

    def _plain(self, arrow: Any, name: str, values: Any) -> Any:
        """As numbers, or as a type that Arrow writes as a CSV file would have it."""
        import pandas as pd

        if arrow.types.is_dictionary(values.type):
            values = values.dictionary_decode()
        extension = getattr(values.type, "extension_name", None)
        values = values.storage if extension else values
        if name in self._periods:
            ordinals = values.fill_null(np.iinfo(np.int64).min).to_numpy()
            periods = pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(self._periods[name]))
            return arrow.array(periods.to_timestamp())
        if arrow.types.is_time(values.type):
            return arrow.compute.replace_substring_regex(values.cast(arrow.string()), r"\.0+$", "")
        if "binary" in str(values.type) and not arrow.types.is_nested(values.type):
            return arrow.array([_bytes_text(cell) for cell in values.to_pylist()], arrow.string())
        if arrow.types.is_nested(values.type):
            raise InputError(
                f"column {name!r} of the Parquet file holds more than a number or a text in each cell; "
                f"{flag('--drop', name)} leaves it out"
            )
        return values

    def blocks(self, numbers: Collection[int], texts: Collection[int], mark: str) -> Iterator[Block]:
        with _pyarrow() as arrow:
            numeric = (arrow.types.is_integer, arrow.types.is_floating, arrow.types.is_decimal)
            start = 1
            for batch in self._file.iter_batches():
                batch.validate(full=True)  # bad text would otherwise fail later, inside pandas
                cells = {}
                for column in (*numbers, *texts):
                    values = self._plain(arrow, batch.schema.names[column], batch.column(column))
                    if column in numbers and any(test(values.type) for test in numeric):
                        values = values.cast(arrow.float64(), safe=False)
                    elif not arrow.types.is_boolean(values.type):  # which Python spells True, as a CSV does
                        values = values.cast(arrow.string())
                    cells[column] = values.to_pandas()
                yield np.arange(start, start + batch.num_rows), cells
                start += batch.num_rows
