"""Which site each row is from, and the parts of a table that leave one out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastboot._arrays import Flags, Indices, Integers, as_array
from fastboot._cells import FEWEST_ROWS_STORED, FileSpellings, MissingWords, Texts
from fastboot._checks import listing, offers
from fastboot._data import (
    Columns,
    Dataset,
    NamedColumns,
    aligned,
    by_position,
    index_of,
    names_kept,
    without_columns,
)
from fastboot._outcomes import Surv, Survival
from fastboot._text import Serious, counted
from fastboot.assessment import GivenTable
from fastboot.exceptions import InputError
from fastboot.validation import numbered_levels

_BY_ROW = ("y", "groups", "sample_weight", "time", "exposure")
_NO_SITE = -1


def _labels(columns: Columns, position: int, missing: MissingWords) -> Texts:
    """Two spellings of one site would each be judged by a model of the other's rows."""
    texts = columns.as_levels(position)
    spelt = texts.renamed(texts.commonest_spellings(missing))
    return Texts(spelt.codes, spelt.words, texts.parsed)


def _given_labels(columns: Columns, sites: Any) -> tuple[Texts, str | None]:
    """Also the column of X that holds them, if one does."""
    missing = MissingWords(not_missing=FileSpellings.of(columns.source).not_missing)
    if isinstance(sites, str):
        return _labels(columns, NamedColumns(columns.source).position_of("sites", sites), missing), sites
    values = as_array("sites", sites)
    if values.shape not in ((columns.n_rows,), (columns.n_rows, 1)):
        raise InputError(
            f"sites must be the name of a column of X, or a label for each of the {columns.n_rows:,} rows; got shape "
            f"{values.shape}"
        )
    labels = _labels(
        Columns(sites.to_frame() if offers(sites, "to_frame") else values.reshape(-1, 1)), 0, missing
    )
    name = str(getattr(sites, "name", None))
    is_column = name in columns.names and np.array_equal(
        labels.codes, _labels(columns, columns.names.index(name), missing).codes
    )
    return labels, name if is_column else None


def read_sites(table: GivenTable, sites: Any) -> tuple[GivenTable, list[Any], Integers]:
    """Return the table without its column of sites, their names, and each row's number among those, or -1."""
    columns = Columns(table.X)
    vectors = aligned(table.X, sites=sites, **{name: getattr(table, name) for name in _BY_ROW})
    labels, column = _given_labels(columns, vectors.pop("sites"))
    X = columns.source
    if column is not None:
        if column in names_kept(table.keep):
            raise InputError(f"column {column!r} cannot be both sites and keep, as sites are never an input")
        if columns.n_columns == 1:
            raise InputError(f"X has no column to learn from beside {column!r}")
        X = without_columns(columns, [column])
        also_named = {
            name: column for name, given in vectors.items() if isinstance(given, str) and given == column
        }
        vectors |= {name: NamedColumns(table.X, **also_named).vectors[name] for name in also_named}
    # Their rows are paired now, and no part of them may be paired anew.
    index = range(columns.n_rows) if index_of(X) is None else index_of(X)
    for name, values in vectors.items():
        if index_of(values) is not None and len(values) == columns.n_rows:
            vectors[name] = values.set_axis(index)
    return table._replace(X=X, **vectors), *numbered_levels(labels)


def settled(table: GivenTable, dataset: Dataset) -> GivenTable:
    """With all that a part of the rows might read otherwise: the task, the positive class and the horizon."""
    outcome = dataset.outcome
    if not isinstance(outcome, Survival):
        return table._replace(task=outcome.task, positive=outcome.positive_label)
    y = table.y
    if outcome.origin is not None:
        # Dates count from the first, which may be that of the site that is left out.
        dates = np.asarray(y)["time"]
        y = Surv(dates - dates.min(), np.asarray(y)["event"])
        y._event_name = getattr(table.y, "_event_name", y._event_name)
    return table._replace(y=y, horizon=outcome.horizon)


def part_of(table: GivenTable, rows: Indices) -> GivenTable:
    def taken(values: Any) -> Any:
        if values is None or np.isscalar(values):
            return values
        return by_position(values if hasattr(values, "shape") else as_array("values", values))[rows]

    return table._replace(**{name: taken(getattr(table, name)) for name in ("X", *_BY_ROW)})


class Sites(NamedTuple):
    """The `names` of the sites that are judged.

    numbers: (n_rows,) each row's place in `names`; past their end for a site too small to judge; -1 for a row that
    counts for nothing. groups: (n_rows,) if any rows belong together, as a subject's or duplicates do.
    """

    names: list[Any]
    numbers: Indices
    groups: Indices | None

    @classmethod
    def of(cls, names: list[Any], numbers: Integers, dataset: Dataset) -> Sites:
        numbers = np.where(dataset.weights > 0, numbers, _NO_SITE)
        counts = np.bincount(numbers[numbers != _NO_SITE], minlength=len(names))
        # So few rows have no interval, and their label may be a person's own.
        judged = np.flatnonzero(counts >= FEWEST_ROWS_STORED)
        if len(judged) < 2:
            found = f"only {listing([names[judged[0]]])} has" if len(judged) else "none has"
            raise InputError(
                f"sites must tell apart at least two sites of {FEWEST_ROWS_STORED} rows or more, but {found} so many"
            )
        if all(isinstance(name, str) and name.isdigit() for name in names):
            judged = np.array(sorted(judged, key=lambda number: len(names[number])))
        places = np.append(np.full(len(names), len(judged)), _NO_SITE)
        places[judged] = np.arange(len(judged))
        groups = dataset.rows.groups
        return cls(
            [names[i] for i in judged], places[numbers], None if groups is None else groups.astype(np.intp)
        )

    def rows_of(self, site: int) -> Indices:
        return np.flatnonzero(self.numbers == site)

    def _others(self, site: int) -> Flags:
        others: Flags = (self.numbers != site) & (self.numbers != _NO_SITE)
        return others

    def rows_without(self, site: int) -> Indices:
        """Those of the other sites, but for any that share a group with a row of this one."""
        others = self._others(site)
        if self.groups is not None:
            others &= ~np.isin(self.groups, self.groups[self.numbers == site])
        return np.flatnonzero(others)

    def warnings(self, n_unlabelled: int) -> Iterator[str]:
        if n_unlabelled:
            yield Serious(
                f"the site is missing in {counted(n_unlabelled, 'row')}, left out of every model and every score, "
                "since such a row may be from the site that is judged"
            )
        if n_rows := len(self.rows_of(len(self.names))):
            yield (
                f"sites of under {FEWEST_ROWS_STORED} rows are not judged; they have {counted(n_rows, 'row')}, used "
                "only to develop the models"
            )
        if self.groups is not None:
            shares = [
                1 - len(self.rows_without(site)) / np.count_nonzero(self._others(site))
                for site in range(len(self.names))
            ]
            if max(shares):
                yield (
                    "some groups, subjects or duplicates have rows at several sites. Each model was also made without "
                    f"those that share one with its site, which are up to {max(shares):.1%} of the other rows"
                )
