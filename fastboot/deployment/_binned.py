"""A card in bins: how it is read, written and applied."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._arrays import Array, Doubles, VectorOrName
from fastboot._checks import whole_number
from fastboot._data import DATE, MOST_LEVELS, Features
from fastboot._display import Cells, Passage
from fastboot._inference import public_fields
from fastboot._model import Model, RowsLike
from fastboot._outcomes import Rate
from fastboot._text import Serious, counted, joined, number, printable, sentence
from fastboot.deployment._card import Card, how_to_read_cells
from fastboot.deployment._characteristics import Bin, BinnedSum, Characteristic, Slot
from fastboot.deployment._population import has_exposure_column
from fastboot.deployment._scales import MEASURE_NAMES, OddsScale
from fastboot.deployment._sql import card_query
from fastboot.deployment._table import MOST_PRINTED_LEVELS, digits, reading_terms, term_label, unit_in_table

if TYPE_CHECKING:
    import pandas as pd

_LABEL_WIDTH = 48


@dataclass(frozen=True, eq=False, repr=False)
class BinnedScorecard(Card):
    """A card with a few round bins for each column: whole points for a risk, or relativities for a rate.

    `scorecard` makes it. Print it for the card, how to work it by hand, and how closely it follows the model.
    `fastboot.report.write_report` makes a page of it.

    Attributes
    ----------
    mean_difference, max_difference : float
        The mean and the largest absolute difference between the card's probability, rate or prediction and the model's.
    same_decision : float or None
        The share of rows that the card decides as the model does; None if nothing is decided.
    n_rows : int
        The number of rows that these figures and the bins' describe.
    simulated : bool
        Whether those rows were simulated, and not given.
    has_outcomes : bool
        Whether `y` was given. If not, the card has only the rates and measures that the model expects.
    base : float
        The points that every row starts with, or the base rate.
    cutoff : int or None
        The least score for which the good outcome is decided, from the model's costs or threshold. It is None if
        nothing is decided, or if costs from a column give each row its own.
    measures : dict
        ``{measure: {"card": value, "model": value}}`` on those rows: AUC, Gini and KS for a risk, Gini and observed
        over expected for a rate, and R² and RMSE for a quantity. Without outcomes it has only the first, as expected if
        the model is right.
    expected_loss : float
        How far the first of those measures should fall below the model's on new rows, if the model is right.
    unused : list of str
        The model's columns that add too little to earn a place on the card.
    warnings : list of str
        Such as that the card ranks the rows clearly worse than the model does.

    Notes
    -----
    In the table, **a row's score is the intercept plus the `points` of one line of each column**. Its rate is the base
    rate times the `relativity` of one line of each. The `term` says what a line is:

    ==================================  ========================================================================
    `term`                              Meaning
    ==================================  ========================================================================
    `intercept`, `base_rate`            What every row starts with.
    `missing`                           A missing cell. If no row had one, it gets about the column's average.
    `code`                              A cell that equals `value`, a special code.
    `range`                             Any other number that is at least `lower` and below `upper`. An end that is
                                        blank is open. `value` says the same in words.
    `level`, `other`                    The category `value`; any that is not listed.
    `mean`                              Its `value` is the column's mean points, from which reasons are measured.
    `means_missing`, `other_codes`      A cell that equals `value`, or a number listed there, is missing.
    `unit`, `source`                    How a cell is counted; the date whose hour, weekday or month it is.
    `cutoff`                            Decide the good outcome where the score is at least this `value`.
    `note`                              In words: how to apply the card, and how closely it follows the model.
    ==================================  ========================================================================

    `bin` numbers a column's bins, as several levels may share one. A bin's first line has its `share` of the rows, or
    of the exposure. It has the model's mean prediction for them as `expected_event_rate`, `expected_rate` or
    `expected_mean`, and with outcomes what happened, as `event_rate`, `observed_rate` or `observed_mean`. The event is
    the bad outcome. For censored times it is the event by the horizon, and its rate allows for censoring.
    """

    has_outcomes: bool
    base: float
    cutoff: int | None
    measures: dict[str, dict[str, float]]
    expected_loss: float
    unused: list[str]
    warnings: list[str]
    _sum: BinnedSum
    # By ranges of the total. Their expected means are the card's own.
    _bands: dict[str, Bin]
    _by_exposure: bool
    _model: Model

    def apply(
        self, X: RowsLike, *, n_reasons: int = 3, exposure: VectorOrName | float | None = None
    ) -> pd.DataFrame:
        """Work the card for new rows, exactly as a reader of it would.

        Parameters
        ----------
        X : data frame, array of shape (n_rows, n_columns) or mapping
            The rows, with the model's columns. A mapping or a pandas series is one row.
        n_reasons : int, default 3
            The most reasons to give for a score.
        exposure : float, array of shape (n_rows,) or str, optional
            For a count or an amount. The default is the column of `X` that gave it in training.

        Returns
        -------
        pandas.DataFrame
            With the index of `X`, if that is a pandas frame. For a risk it has the `score`, the `probability` of the
            bad outcome, the class decided as `prediction`, and `reason_1` and so on. Those are the columns on which
            the row falls furthest below the mean points, and are missing once it falls below on no more. For a count
            or an amount it has the `rate`, and the total as `prediction` unless X lacks its exposure. A quantity has
            only its `prediction`. To validate the `probability`, name the bad outcome as `positive`.
        """
        import pandas as pd

        model, scale = self._model, self._sum.scale
        n_reasons, features = whole_number("n_reasons", n_reasons, 0, 1000), model._features(X)
        totals = self._sum.totals(features.values)
        predictions = scale.predictions(totals)
        columns: dict[str, Any] = {scale.total: predictions}
        needs_exposure = isinstance(scale.outcome, Rate) and scale.outcome.has_exposure
        if exposure is not None or not needs_exposure or has_exposure_column(model, X):
            columns["prediction"] = model._totals(predictions, X, exposure)
        if isinstance(scale, OddsScale):
            decided = self._decided(model, scale, self.cutoff, totals, features)
            columns = {"score": totals.astype(np.int64), "probability": predictions, "prediction": decided}
            names = np.array([*(each.name for each in self._sum.characteristics), None], object)
            reasons = self._sum.reasons(features.values, n_reasons)
            reasons = np.pad(reasons, [(0, 0), (0, n_reasons - reasons.shape[1])], constant_values=-1)
            columns |= {f"reason_{rank}": names[places] for rank, places in enumerate(reasons.T, 1)}
        return pd.DataFrame(columns, index=X.index if isinstance(X, pd.DataFrame) else None)

    @staticmethod
    def _decided(
        model: Model, scale: OddsScale, cutoff: int | None, scores: Doubles, features: Features
    ) -> Array:
        if cutoff is None:
            row_costs = model._row_costs(features)
            assert row_costs is not None
            is_good = scale.is_good(scores, row_costs)
        else:
            is_good = scores >= cutoff
        return model.classes[np.where(is_good, 1 - scale.bad, scale.bad)]

    def to_sql(self, table: str, *, keys: str | Sequence[str] = (), schema: str | None = None) -> str:
        """Return one SELECT that works the card for each row of a table in a database.

        It opens with the card itself, as a CASE for each column. It runs on the same databases as `Model.to_sql`, and
        reads cells in the same way.

        Parameters
        ----------
        table : str
            The name of a table or view that has the card's columns, and any that give each row its cutoff. It needs
            no others.
        keys : str or sequence of str, optional
            Columns to carry through unchanged, such as an identifier. SQL promises no order of rows, so join by these.
        schema : str, optional
            The schema that holds the table.

        Returns
        -------
        str
            A query, with no final semicolon. After the `keys`, its columns are as from `apply`: for a risk the `score`,
            the `probability` of the bad outcome and the `prediction`; for a count or an amount the `rate`; and for a
            quantity the `prediction`. It gives no reasons. A row that cannot be read gets NULL.
        """
        return card_query(self._model, self._sum, self.cutoff, table, keys, schema)

    def to_frame(self) -> pd.DataFrame:
        """Return the table that `save` writes.

        Returns
        -------
        pandas.DataFrame
            One row for each term, with the columns `column`, `term`, `value`, `points` or `relativity`, `bin`, `lower`,
            `upper`, `share`, and the bins' rates.
        """
        import pandas as pd

        frame = pd.DataFrame(self._terms(), dtype=object)
        types = dict.fromkeys(frame.columns[3:], "float64") | {"bin": "Int64"}
        return frame.astype(types | ({"points": "Int64"} if self._has_odds else {}))

    def to_dict(self) -> dict[str, Any]:
        """Return the card and its attributes in plain Python types.

        ``fastboot-nn export --table FILE --points P --json`` prints the same, with "file" and "format".

        Returns
        -------
        dict
            The attributes; the model's "task"; the table's rows as "terms"; and as "bands", the share and the rates of
            about ten ranges of the score. A risk also has "scaling", with "points", "odds", "pdo", "offset", "factor",
            and the labels "good" and "bad".
        """
        scale, content = self._sum.scale, {"task": self._model.task, **public_fields(self)}
        if isinstance(scale, OddsScale):
            scaling = {name: getattr(scale, name) for name in ("points", "odds", "pdo", "offset", "factor")}
            content["scaling"] = scaling | dict(zip(("good", "bad"), scale.labels, strict=True))
        bands = [{scale.total: label, **self._bin_fields(band)} for label, band in self._bands.items()]
        return content | {"terms": self._terms(), "bands": bands}

    @property
    def _columns_read(self) -> list[str]:
        """The card's own, and any that give a row its cutoff."""
        scale, columns = self._sum.scale, self._model._coding.columns
        of_costs = scale.cost_positions if isinstance(scale, OddsScale) and self.cutoff is None else []
        costs = {columns[position].name for position in of_costs}
        return [name for name in self._model.columns if name in costs or name not in self.unused]

    @property
    def _has_odds(self) -> bool:
        return isinstance(self._sum.scale, OddsScale)

    def _bin_fields(self, described: Bin) -> dict[str, float | None]:
        scale = self._sum.scale
        observed = {scale.observed: described.observed} if self.has_outcomes else {}
        return {"share": described.share, **observed, scale.expected: described.expected}

    def _terms(self) -> list[dict[str, Any]]:
        scale, coding = self._sum.scale, self._model._coding
        as_figure = int if self._has_odds else float
        rows: list[dict[str, Any]] = [{"term": scale.base, scale.figure: as_figure(self.base)}]
        for characteristic in self._sum.characteristics:
            code = characteristic.binning.code
            own = [
                {"term": term, "value": value}
                for term, value in reading_terms(code, unit_in_table(code, coding))
            ]
            for count, (slots, figure, described) in enumerate(characteristic.by_bin(), 1):
                lines = [{**slot._asdict(), scale.figure: as_figure(figure), "bin": count} for slot in slots]
                own += [lines[0] | self._bin_fields(described), *lines[1:]]
            own += [{"term": "mean", "value": characteristic.mean}] * self._has_odds
            rows += [{"column": code.name} | row for row in own]
        rows += [{"term": "means_missing", "value": word} for word in coding.missing]
        rows += [{"term": "cutoff", "value": self.cutoff}] * (self.cutoff is not None)
        measures = "; ".join(
            f"{name} {card}, and the model's {model}" for name, card, model in self._measure_cells()[1]
        )
        comparison = f"The card's measures, {self._measure_cells()[0][0]}: {measures}."
        rows += [
            {"term": "note", "value": note} for note in (*self._instructions(), *self._evidence(), comparison)
        ]
        rows += [{"term": "note", "value": f"Warning: {sentence(text)}"} for text in self.warnings]
        names = [
            "column",
            "term",
            "value",
            scale.figure,
            "bin",
            "lower",
            "upper",
            *self._bin_fields(Bin(0, 0, 0)),
        ]
        return [dict.fromkeys(names) | row for row in rows]

    # In print

    def _passages(self) -> Iterator[Passage]:
        yield from self._instructions()
        for characteristic in self._sum.characteristics:
            yield _wrapped(self._cells(characteristic, MOST_PRINTED_LEVELS))
        yield self._band_cells()
        yield self._measure_cells()
        yield from self._evidence()
        yield "\n".join(
            f"Warning: {sentence(text)}" for text in self.warnings if not isinstance(text, Serious)
        )

    def _bin_cells(self, described: Bin) -> list[str]:
        usual = sum(band.share * abs(band.expected or 0) for band in self._bands.values())
        _, *means = self._bin_fields(described).values()
        return [
            f"{described.share:.1%}" if not 0 < described.share < 0.0005 else "<0.1%",
            *("" if mean is None else self._sum.scale.written_mean(mean, usual) for mean in means),
        ]

    @property
    def _bin_headings(self) -> list[str]:
        return [name.replace("_", " ") for name in self._bin_fields(Bin(0, 0, 0))]

    @staticmethod
    def _labelled_bins(
        characteristic: Characteristic, most_levels: int = MOST_LEVELS
    ) -> list[tuple[str, float, Bin]]:
        return [
            (_label(slots, most_levels), figure, described)
            for slots, figure, described in characteristic.by_bin()
        ]

    def _cells(self, characteristic: Characteristic, most_levels: int = MOST_LEVELS) -> Cells:
        scale, code = self._sum.scale, characteristic.binning.code
        notes = [f"{digits(cell)} is missing" for cell in code.spelling.missing_codes if code.time != DATE]
        if not code.boolean and (unit := unit_in_table(code, self._model._coding)):
            notes.insert(0, unit.removeprefix("days since 1970-01-01 00:00").strip(", "))
        rows = [
            [label, scale.written(figure), *self._bin_cells(described)]
            for label, figure, described in self._labelled_bins(characteristic, most_levels)
        ]
        if isinstance(scale, OddsScale):
            rows.append(["(mean points)", f"{characteristic.mean:.1f}", *[""] * len(self._bin_headings)])
        name = printable(code.name) + (f" ({'; '.join(notes)})" if notes else "")
        return [name, scale.figure, *self._bin_headings], rows

    def _band_cells(self) -> Cells:
        rows = [[label, *self._bin_cells(band)] for label, band in self._bands.items()]
        return [f"the card's {self._sum.scale.total}", *self._bin_headings], rows

    def _instructions(self) -> list[str]:
        scale, characteristics = self._sum.scale, self._sum.characteristics
        text = scale.how_to_total(self.base)
        if any(each.binning.is_whole and len(each.binning.cuts) for each in characteristics):
            text += " A number between two bins belongs to the lower."
        text += how_to_read_cells(self._model._coding).replace("points", scale.figure)
        if not isinstance(scale, OddsScale):
            return [text]
        reasons = (
            " The reasons are the columns on which a row falls furthest below the mean points; of two that tie, the "
            "earlier comes first."
        )
        return [text, self._how_to_decide(scale) + reasons]

    def _how_to_decide(self, scale: OddsScale) -> str:
        good, bad = scale.names
        if self.cutoff is not None:
            return f"Decide {good} at a score of {self.cutoff} or more, and {bad} below it."
        columns = self._model._coding.columns
        of_good, of_bad = scale.regrets(digits, lambda position: printable(columns[position].name))
        points, odds, pdo = map(digits, (scale.points, scale.odds, scale.pdo))
        return (
            f"Each row has its own cutoff, from its costs. Decide {good} where the score is at least {points} + "
            f"{pdo} * log2({of_bad} / {of_good} / {odds}), and otherwise {bad}."
        )

    def _measure_cells(self) -> Cells:
        heading = "on these rows" if self.has_outcomes else "expected, if the model is right"
        rows = [[MEASURE_NAMES[name], *map(number, pair.values())] for name, pair in self.measures.items()]
        return [heading, "card", "model"], rows

    def _evidence(self) -> list[str]:
        scale = self._sum.scale
        rows = f"{'the exposure of ' * self._by_exposure}{counted(self.n_rows, 'row')}"
        text = (
            f"Shares are of {rows}{', simulated from what the model remembers of training' * self.simulated}."
        )
        if isinstance(scale, OddsScale):
            text += f" An event rate is that of {scale.event}."
        expected = scale.expected.replace("_", " ")
        text += f" A bin's {expected} is the model's mean prediction, and a band's is the card's."
        if not self.has_outcomes:
            text += " None is observed, as no outcomes were given."
        word = "probability" if isinstance(scale, OddsScale) else scale.total
        notes = [text, self._how_close(word)]
        if self.has_outcomes:
            notes[-1] += (
                " If they are rows of training, they flatter the card's measures, and the model's more."
            )
        notes.append(sentence(scale.how_much_lost(self.expected_loss)))
        if self.unused:
            notes.append(f"Left off the card, as they add too little: {joined(map(printable, self.unused))}.")
        return notes


def _label(slots: list[Slot], most_levels: int) -> str:
    labels = [term_label(slot.term, slot.value) for slot in slots]
    if len(labels) > most_levels + 1:
        labels[most_levels:] = [f"({counted(len(labels) - most_levels, 'more level')} in the file)"]
    return "; ".join(labels)


def _wrapped(cells: Cells) -> Cells:
    """A long list of levels goes on in further lines. The labels of all columns are equally wide, so figures align."""
    (name, *headings), rows = cells
    lines = []
    for label, *figures in rows:
        first, *rest = textwrap.wrap(
            label, _LABEL_WIDTH - 2, subsequent_indent="  ", break_on_hyphens=False
        ) or [""]
        lines += [[f"  {first}", *figures], *([f"  {line}", *[""] * len(figures)] for line in rest)]
    return [name.ljust(_LABEL_WIDTH), *headings], lines
