"""The ways in which a `Model` leaves Python: as its own file, as ONNX, as SQL and as a calculator."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fastboot._files import PathLike
from fastboot._model.predictor import Predictor
from fastboot._storage import MODEL_FORMAT, Provenance, StoredModel
from fastboot.measures import Rule


class Exportable(Predictor):
    _rule: Rule
    seed: int
    _provenance: Provenance

    def to_onnx(self, path: PathLike) -> None:
        """Write the whole model, from the table's own columns to the decision, as an ONNX graph.

        The graph holds the coding of the columns, every fit, the correction for the class mix and the decision rule.
        Writing it needs the package `onnx`. Running it needs only onnxruntime 1.18 or later.

        Parameters
        ----------
        path : str or path
            The file to write, exactly as named. It is about as large as the file that `save` writes, plus some 100
            bytes for each level.

        Raises
        ------
        ValueError
            For a model of scikit-learn estimators.

        Warns
        -----
        FastbootWarning
            If a column has no name or that of an output, so that its input gets underscores added, as in
            ``prediction_``. If the empty text is a level, as it can be in a model of release 0.2.0 or earlier, since
            the graph always takes it as missing. If the model gives no probabilities, so that the output
            `probabilities` holds scores that only rank the rows.

        Notes
        -----
        **Inputs.** There is one of shape (n_rows,) for each column, by its name. The columns of an array are named "0",
        "1" and so on. Any exposure is one more, as float64; it is named "exposure" if it was no column.

        ============= ====================================================================== ==============
        Column        Type                                                                   A missing cell
        ============= ====================================================================== ==============
        A number      float64                                                                NaN
        True or false float64: 1 or 0                                                        NaN
        A date        float64: days since 1970-01-01 00:00 UTC, with any fraction            NaN
        A duration    float64: days                                                          NaN
        A category    string                                                                 ``""``
        ============= ====================================================================== ==============

        Text is read as the model reads it, whatever the locale: case, padding and repeated spaces do not matter, "7.0"
        and "07" are the level 7, true, yes and 1 are one, and the usual words for a missing cell, such as "NA", are
        missing. So are the words and codes that were missing in training. Special codes, and the hour, weekday and
        month of a date, are worked out in the graph. A level never seen is taken as the column's average, or as a rare
        level where those were pooled. Unlike `predict`, the graph cannot warn of such a level, and does not fold
        look-alike characters such as full-width letters.

        A percentage is 50 for 50%. If a date has an hour, weekday or month and training had no time zone, it counts by
        the local clock, and not in UTC. Each input's `takes` in the metadata says so.

        A date may also be in seconds, milliseconds, microseconds or nanoseconds since 1970, as ``to_numpy(float)``
        gives it, if it and all the training dates lie after April 1973: the units can then be told apart. It may
        always be a number such as 20211227. Any other number too large to be days fails the run, in a node that
        names the column.

        **Outputs.** `prediction` has the shape (n_rows,), and holds the label decided, in the labels' own type, or the
        value as float64. For classes, `probabilities` is float64 of shape (n_rows, n_classes), in the order of
        `classes`. A survival model has both, at its horizon.

        **Metadata.** Each value in the file's metadata is JSON:

        `task`, `classes`, `positive`, `threshold`
            The model's attributes of those names, and `horizon` for a survival model.
        `target`
            The name of the target column, if the model knows it from a file, and otherwise null.
        `probabilistic`
            Whether the output `probabilities` holds true probabilities.
        `inputs`, `outputs`
            For each input, its `name`, its `column` and what it `takes`; and the names of the outputs.

        **Limits.**

        - The graph computes networks in float64 and the model in float32. Expect probabilities to agree to 1e-5, and a
          quantity to 1e-5 of its scale, so a row within rounding of a threshold may be decided the other way. Trees
          compare in float64, and reach the model's own leaves.
        - A row that `predict` refuses fails the whole run: one with an infinite number, or with a missing or negative
          cell in a column of costs. onnxruntime reports an index out of bounds, in a node whose name gives the reason.
        - The file has IR version 9, opset 20 and ``ai.onnx.ml`` opset 3. Another runtime needs float64 and `Scan`, with
          `LabelEncoder` and `RegexFullMatch` for categories and `TreeEnsembleRegressor` for trees.

        Examples
        --------
        >>> import onnxruntime
        >>> import fastboot as fb
        >>> loans = fb.tables.example_table(n_rows=300)
        >>> X = loans.X[["age", "income", "housing"]]
        >>> model = fb.fit(X, loans.y)
        >>> model.to_onnx("model.onnx")
        >>> feed = {name: X[name].to_numpy(float) for name in ("age", "income")}
        >>> feed["housing"] = X["housing"].astype(object).fillna("").to_numpy()
        >>> session = onnxruntime.InferenceSession("model.onnx")
        >>> prediction, probabilities = session.run(["prediction", "probabilities"], feed)
        >>> bool(abs(probabilities - model.predict_proba(X)).max() < 1e-4)
        True
        """
        self._write_onnx(path)

    def to_sql(self, table: str, *, keys: str | Sequence[str] = (), schema: str | None = None) -> str:
        """Return one SELECT that gives the model's answer for each row of a table in a database.

        The same text runs on SQLite 3.35, DuckDB 1.1 and PostgreSQL 12, or later.

        Parameters
        ----------
        table : str
            The name of a table or view that has the model's `columns`, and any column of exposure. Like every name, it
            is quoted as it stands.
        keys : str or sequence of str, optional
            Columns to carry through unchanged, such as an identifier. SQL promises no order of rows, so join by these.
        schema : str, optional
            The schema that holds the table.

        Returns
        -------
        str
            A query, with no final semicolon. Its columns are the `keys`; `prediction`, as from `predict`; and, for two
            classes, the `probability` of the `positive` one, which for a survival model is the risk at the horizon.
            Scores that only rank the rows are named `score` instead. A row that cannot be read, or that `predict`
            refuses, gets NULL.

        Raises
        ------
        ValueError
            If the model is of scikit-learn estimators, or too large: over 250,000 weights and leaves, 7 MB of query,
            or 1,600 columns in one step of it. Then tune with ``models="additive"``.

        Notes
        -----
        A column may be of any numeric type, boolean or text. A date may be DATE, TIMESTAMP or ISO 8601 text, and a
        duration INTERVAL or a number of days. Missing cells, new levels and special codes count as in `predict`, but
        give no warning. Probabilities agree with the model's to 1e-5.

        A default blend makes a query of some megabytes, which a database takes seconds to plan.

        Examples
        --------
        >>> import sqlite3
        >>> import pandas as pd
        >>> import fastboot as fb
        >>> loans = fb.tables.example_table(n_rows=300)
        >>> model = fb.fit(loans.X, loans.y)
        >>> database = sqlite3.connect(":memory:")
        >>> loans.X.to_sql("applicants", database, index_label="id")
        300
        >>> pd.read_sql(model.to_sql("applicants", keys="id"), database).columns.tolist()
        ['id', 'prediction', 'probability']
        >>> database.close()
        """
        from fastboot._export import sql_query

        return sql_query(self._stored("exported"), table, keys, schema)

    def to_calculator(self, path: PathLike, *, title: str | None = None) -> None:
        """Write the whole model as a calculator: one HTML page that needs no network.

        It has a field for each column, with its range in training, and gives the answer as they are filled in. It
        warns of a value beyond that range. What is typed never leaves the browser.

        Parameters
        ----------
        path : str or path
            The file to write, exactly as named.
        title : str, optional
            The page's heading.

        Raises
        ------
        ValueError
            For a model of scikit-learn estimators.

        Notes
        -----
        Whoever has the page has the model, with single values from your data, as `save` describes: the levels, each
        column's least, middle and greatest value, and the knots of curves.

        Examples
        --------
        >>> import fastboot as fb
        >>> loans = fb.tables.example_table(n_rows=300)
        >>> fb.fit(loans.X, loans.y).to_calculator("risk.html", title="Risk of default")
        """
        from fastboot._export import write_calculator

        write_calculator(path, self._stored("exported"), title)

    def save(self, path: PathLike) -> None:
        """Write the model to a file that `fastboot.load` reads.

        It is a versioned ``.npz`` file with no pickle, which every later release can read.

        Parameters
        ----------
        path : str or path
            The file to write, exactly as named. It is written atomically, so after a full disk or a kill, an earlier
            file there is still whole.

        Raises
        ------
        ValueError
            For a model of scikit-learn estimators, which only a pickle could hold. Store that with pickle or joblib.

        Notes
        -----
        The file holds no whole training row, and no text from X that only one or two rows hold. It does hold **single
        values from your data**: each column's deciles and its least and greatest value, the knots of curves, and the
        levels and words that three rows or more share (two, in a table of ten rows or fewer, or of counts). The
        thresholds of trees lie between such values. Share the file only as you would share those.

        It also holds a digest of the training rows, by which `validate` knows them again. A third of all possible rows
        match it, so it cannot show that one person was among them, nor what their class was.
        """
        MODEL_FORMAT.write(path, self._stored("saved"))

    def _stored(self, verb: str) -> StoredModel:
        for member in self._blend.members:
            member.fitted.ensemble.require_storable(verb)
        return StoredModel(self._blend, self._rule, self._coding, self.seed, self._provenance)

    def _write_onnx(self, path: PathLike) -> dict[str, Any]:
        """Return what the file's metadata says of its inputs and outputs."""
        from fastboot._export import write_onnx

        return write_onnx(path, self._stored("exported"))
