"""One small table with known cells, and ways to write it down."""

import io

import numpy as np
import openpyxl
import pandas as pd

from fastboot.tables import read_table

_rng = np.random.default_rng(0)
N_ROWS = 60
FRAME = pd.DataFrame(
    {
        "age": _rng.integers(20, 80, N_ROWS).astype(float),
        "dose": np.where(np.arange(N_ROWS) % 13 == 5, np.nan, _rng.integers(1, 40_000, N_ROWS) / 8),
        "home town": _rng.choice(["Zürich", "New York", "none"], N_ROWS),
        "outcome": _rng.choice(["ill", "well", "well"], N_ROWS),
    }
)


def text(frame=FRAME, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


CLEAN = text()
HEADER, *ROWS = CLEAN.splitlines()


def lines(*rows):
    return "\n".join(rows) + "\n"


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([None if pd.isna(cell) else cell for cell in row])
    book.save(file)
    return file.getvalue()


def cells(frame=FRAME):
    return [list(frame.columns), *frame.to_numpy().tolist()]


def arff():
    declarations = [
        "age real",
        "dose NUMERIC",
        "'home town' {Zürich, 'New York', none}",
        "outcome {ill,well}",
    ]
    rows = [row.replace("New York", "'New York'").replace(",,", ",?,") for row in ROWS]
    return lines(
        "% a comment", "@relation x", *(f"@attribute {d}" for d in declarations), "@DATA", "% too", *rows
    )


def read(content, **options):
    return read_table(io.BytesIO(content.encode() if isinstance(content, str) else content), **options)


def assert_inputs(X):
    assert X.shape == (N_ROWS, 3)
    np.testing.assert_array_equal(X.iloc[:, :2], FRAME.iloc[:, :2])
    assert X.iloc[:, 2].tolist() == FRAME["home town"].tolist()
    assert [str(dtype) for dtype in X.dtypes] == ["float64", "float64", "category"]


def assert_clean(table):
    assert_inputs(table.X)
    assert table.y.tolist() == FRAME["outcome"].tolist()
    assert table.n_dropped == 0


def warned(table, *parts):
    return any(all(part in warning for part in parts) for warning in table.warnings)
