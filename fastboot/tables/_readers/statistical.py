"""The files of SPSS, Stata and SAS, through the optional pyreadstat."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Array, Doubles
from fastboot._cells import tidy
from fastboot.exceptions import FastbootError, InputError
from fastboot.tables._options import Format
from fastboot.tables._readers.display_formats import format_name, is_time_format, time_words
from fastboot.tables._readers.grid import HEAD_CELLS, Block, TypedGrid, check_shape
from fastboot.tables._readers.value_labels import are_categories, codes_apart, unanswered


class FileType(NamedTuple):
    """`magic` is how its files begin, and `reader` is pyreadstat's function."""

    package: str
    magic: bytes
    reader: str


_FILE_TYPES = (
    FileType("SPSS", rb"\$FL[23]@\(#\)", "read_sav"),
    FileType("SPSS", rb".{0,120}ASCII SPSS PORT FILE.{200,500}SPSSPORT", "read_por"),
    FileType("Stata", rb"<stata_dta>|[\x68\x69\x6c\x6e-\x73][\x01\x02]\x01.(\x00.|.[\x00-\x1f])", "read_dta"),
    FileType("SAS", rb"\x00{12}\xc2\xea\x81\x60\xb3\x14\x11\xcf", "read_sas7bdat"),
    FileType("SAS", rb"HEADER RECORD\*{7}LIB(RARY|V8   )", "read_xport"),
)
MissingRanges = list[tuple[Any, Any]]  # the least and the greatest of each run of user-missing values
_WIDEST_RANGE = 100  # of user-missing values, of which a model remembers each whole number


def statistical_type(start: bytes) -> FileType | None:
    return next((kind for kind in _FILE_TYPES if re.match(kind.magic, start, re.DOTALL)), None)


@contextmanager
def _pyreadstat(package: str) -> Iterator[Any]:
    try:
        import pyreadstat
    except ImportError:
        raise ImportError(f"reading {package} files needs pyreadstat: pip install pyreadstat") from None
    try:
        yield pyreadstat
    except Exception as error:  # a damaged file causes many kinds
        if isinstance(error, FastbootError | MemoryError):
            raise
        is_text = isinstance(error, UnicodeError) or "encoding" in str(error)
        way = "; if its text is in another code page, give --encoding, such as cp1252" if is_text else ""
        raise InputError(f"the {package} file is damaged, cut short or encrypted ({error}){way}") from None


def _read(path: Path, kind: FileType, encoding: str | None) -> tuple[dict[str, Any], Any]:
    options: dict[str, Any] = {"disable_datetime_conversion": True, "output_format": "dict"}
    if kind.reader == "read_sav":
        options["user_missing"] = True  # or else the codes are not told
    if encoding and kind.reader != "read_por":
        options["encoding"] = encoding.replace("iso8859", "iso-8859").replace("_", "-")
    with _pyreadstat(kind.package) as library, path.open("rb") as file:
        read = getattr(library, kind.reader)
        if kind.reader not in ("read_por", "read_xport"):  # which do not say how long they are
            meta = read(file, metadataonly=True, **options)[1]
            check_shape(meta.number_rows or 0, meta.number_columns)
            file.seek(0)
        columns, meta = read(file, **options)
    if kind.reader == "read_xport" and path.stat().st_size % 80:
        raise InputError("the SAS file is cut short: a transport file consists of whole records of 80 bytes")
    return columns, meta


def _catalogue_labels(path: Path, meta: Any, warnings: list[str]) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a catalogue of formats, beside the table."""
    beside = (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat"))
    if not meta.variable_to_label or not (catalogue := next(filter(Path.is_file, beside), None)):
        return {}
    try:
        with _pyreadstat("SAS") as library:
            formats = library.read_sas7bcat(str(catalogue), output_format="dict")[1].value_labels
    except ValueError:
        warnings.append(f"{catalogue.name} could not be read, so values have no labels")
        return {}
    formats = {format_name(style): labels for style, labels in formats.items()}
    return {name: formats.get(format_name(style), {}) for name, style in meta.variable_to_label.items()}


def _word(code: float | str) -> str:
    return code if isinstance(code, str) else repr(float(code)).removesuffix(".0")


def _as_typed(values: Doubles) -> Doubles:
    """Stata's usual type is float32, which holds 3.58 as 3.5799999."""
    distinct, positions = np.unique(values, return_inverse=True)
    shortest = distinct.astype(np.float32).astype(str).astype(np.float64)
    return np.where(distinct % 1 == 0, distinct, shortest)[positions]


class StatisticalGrid(TypedGrid):
    """As text, a value is its label."""

    def __init__(self, path: Path, kind: FileType, form: Format, warnings: list[str]) -> None:
        columns, meta = _read(path, kind, form.encoding)
        names = list(columns)
        super().__init__(kind.package, names, max(map(len, columns.values()), default=0), form)
        self._package, self._missing = kind.package, form.missing
        labels = meta.variable_value_labels
        if kind.reader == "read_sas7bdat":
            labels = _catalogue_labels(path, meta, warnings)
        self.labels: dict[int, dict[str, str]] = {}
        self.missing_codes: dict[int, tuple[float, ...]] = {}
        self.declared_text: list[int] = []
        self._columns: list[Array] = []
        self._styles: dict[int, str] = {}  # of dates and times
        self._unanswered: dict[int, list[float]] = {}
        for position, name in enumerate(names):
            by_code = {code: tidy(label) for code, label in labels.get(name, {}).items() if label.strip()}
            ranges = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(name, ())]
            if (storage := meta.readstat_variable_types[name]) == "string":
                self._add_words(position, np.array(columns.pop(name), object), by_code, ranges)
                continue
            values = np.array(columns.pop(name), np.float64)
            if is_time_format(kind.package, style := meta.original_variable_types.get(name) or ""):
                self._styles[position] = style
            by_code = {code: label for code, label in by_code.items() if not isinstance(code, str)}
            self._add_numbers(position, _as_typed(values) if storage == "float" else values, by_code, ranges)
        texts = (cells if cells.dtype == object else None for cells in self._columns)
        self._set_head(texts, min(self._n_rows, HEAD_CELLS // self.width + 1))

    def _add_words(self, position: int, words: Array, labels: dict[Any, str], ranges: MissingRanges) -> None:
        labels = {str(code).rstrip(): label for code, label in labels.items()}
        for absent in (None, *(code.rstrip() for code, _ in ranges)):
            words[words == absent] = ""
            if absent:
                labels[absent] = ""
        self._columns.append(words)
        if labels:
            self.labels[position] = labels
        if any(labels.values()):
            self.declared_text.append(position)

    def _add_numbers(
        self, position: int, values: Doubles, labels: dict[Any, str], ranges: MissingRanges
    ) -> None:
        codes: set[float] = set()
        for low, high in ranges:
            within = (values >= low) & (values <= high)
            codes.update(np.unique(values[within])[:_WIDEST_RANGE].tolist())
            codes.update(code for code in (*labels, low, high) if low <= code <= high and abs(code) < 1e30)
            if high - low <= _WIDEST_RANGE:
                codes.update(np.arange(np.ceil(low), np.floor(high) + 1).tolist())
            values[within] = np.nan
        # Whichever of the two the user calls missing, the code or its label.
        for code, label in labels.items():
            if self._missing.is_declared(label) or self._missing.is_declared(_word(code)):
                values[values == code] = np.nan
                codes.add(code)
        labels = {code: label for code, label in labels.items() if code not in codes}
        self._columns.append(values)
        self._unanswered[position] = unanswered(labels)
        if position in self._styles:
            values[np.isin(values, self._unanswered[position])] = np.nan
            return
        if labels or codes:
            self.labels[position] = {_word(code): labels.get(code, "") for code in (*labels, *sorted(codes))}
        if labels and are_categories(values, labels):
            self.declared_text.append(position)
        elif labels or codes:
            codes.update(self._unanswered[position], codes_apart(values, labels))
            self.missing_codes[position] = tuple(sorted(map(float, codes)))

    def _words(self, position: int) -> Array:
        import pandas as pd

        codes, distinct = pd.factorize(self._columns[position])
        if position in self._styles:
            words = time_words(self._package, self._styles[position], distinct) or []
        else:
            labels, is_declared = self.labels.get(position, {}), self._missing.is_declared
            written = map(_word, distinct.tolist())
            words = [word if is_declared(word) else labels.get(word, word) for word in written]
        return np.array([*words, ""], object)[codes]

    def _numbers(self, position: int) -> Array:
        if position in self._styles:
            return self._words(position)
        if codes := self._unanswered.get(position):
            return np.where(np.isin(self._columns[position], codes), np.nan, self._columns[position])
        return self._columns[position]

    def blocks(self, numbers: Collection[int], texts: Collection[int], mark: str) -> Iterator[Block]:
        cells = {position: self._numbers(position) for position in numbers}
        cells |= {position: self._words(position) for position in texts}
        yield np.arange(1, self._n_rows + 1), cells
