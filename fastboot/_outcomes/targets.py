"""What is to be predicted: classes, or a quantity."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import MAX_CLASSES, VectorLike, as_vector
from fastboot._cells import MissingWords, Numbers, Texts, spells_number, word_key
from fastboot._checks import choice, listing, plain
from fastboot._faults import warn
from fastboot._outcomes.classes import Costs, class_number, cost_matrix
from fastboot.exceptions import FastbootWarning, InputError, InputTypeError

CLASSIFICATION, REGRESSION = "classification", "regression"
TASKS = ("auto", CLASSIFICATION, REGRESSION)
# What a measure of a quantity implies.
VALUES_JUDGED = "values"
MOST_INFERRED_CLASSES = 20
_STRAY_ROWS, _ROWS_TO_TELL = 2, 20
# Of two classes, the positive one is that beside a negative label, or else that with a positive one.
_NEGATIVE = frozenset(
    {"0", "-1", "false", "no", "n", "neg", "negative", "absent", "falsch", "faux", "nein", "non"}
)
_POSITIVE = frozenset({"true", "yes", "pos", "positive", "present", "wahr", "vrai", "ja", "oui"})
# The largest of some counts is held by at most this share of the rows, or by a handful.
_TAIL_SHARE, _HANDFUL = 0.01, 4
_LONG_TAIL, _MANY_COUNTS = 8, 10


def _are_counts(distinct: NDArray[Any], n_rows: NDArray[np.intp]) -> bool:
    """Whether whole numbers rise to one peak and thin out into a tail, as counts do and codes of classes do not."""
    starts_low = distinct[0] in (0, 1) or (distinct[0] > 0 and len(distinct) >= _MANY_COUNTS)
    if distinct.tolist() == [0, 1, 2]:
        # Rare events, such as claims in a year.
        return bool(
            _STRAY_ROWS < n_rows[2] < min(n_rows[1] / 8, _TAIL_SHARE / 2 * n_rows.sum())
            and n_rows[1] < n_rows[0] / 8
        )
    if len(distinct) < 4 or not starts_low or np.median(np.diff(distinct)) > 1:
        return False
    # Zeros may be in excess, and make a peak of their own.
    body = n_rows[1:] if distinct[0] == 0 else n_rows
    # So may the last value, if it stands for all beyond it.
    is_long = len(distinct) >= _LONG_TAIL
    body = body[:-1] if is_long else body
    steps = np.diff(body) / np.sqrt(body[1:] + body[:-1])
    peak = body.argmax()
    has_one_peak = (steps[:peak] > -3).all() and (steps[peak:] < 3).all()
    has_tail = n_rows[-1] <= min(max(_HANDFUL, _TAIL_SHARE * n_rows.sum()), n_rows.max() / 5)
    has_tail |= is_long and n_rows[-3:].min() <= n_rows.max() / 4
    # Two classes and a few slips have no third common value.
    return bool(has_one_peak and has_tail and np.sort(n_rows)[-3] > _STRAY_ROWS)


def infer_task(values: NDArray[Any], implied: str | None = None) -> str:
    """Text, two values, and up to 20 whole numbers that repeat are classes, unless they tail off as counts do.

    Whole numbers are what the job's other arguments have `implied`: a task, or VALUES_JUDGED.
    """
    if values.dtype.kind not in "iuf":
        return CLASSIFICATION
    distinct, n_rows = np.unique(values, return_counts=True)
    whole = bool((distinct == np.round(distinct)).all())
    # 0 and 1 stay classes: the squared error of the probability is that of the value, and other measures may be a slip.
    if implied == REGRESSION or (implied == VALUES_JUDGED and distinct.tolist() != [0, 1]):
        return REGRESSION
    if len(distinct) <= 2 or (whole and implied == CLASSIFICATION):
        return CLASSIFICATION
    few = len(distinct) <= min(MOST_INFERRED_CLASSES, len(values) / 2)
    return CLASSIFICATION if few and whole and not _are_counts(distinct, n_rows) else REGRESSION


def default_positive(classes: NDArray[Any], counts: NDArray[np.intp]) -> int:
    """Of two classes, 1, true or yes. Otherwise the rarest, and the later in a tie."""
    if len(classes) == 2:
        labels = [word_key(str(label)) for label in classes.tolist()]
        # "f" is false only beside "t".
        for is_positive in (
            [label not in _NEGATIVE for label in labels],
            [label in _POSITIVE for label in labels],
            [False, labels == ["f", "t"]],
        ):
            if sum(is_positive) == 1:
                return is_positive.index(True)
    return len(classes) - 1 - int(counts[::-1].argmin())


def words_for_none(values: NDArray[np.str_]) -> list[str]:
    """The labels that say that a row has none, such as "?". "NA" is a class among codes such as "EU"."""
    words, counts = np.unique(values, return_counts=True)
    missing = MissingWords(
        not_missing=["NA"] * (sum(word.isupper() for word in words.tolist()) > len(words) / 2)
    )
    is_none = np.array([missing.in_text(word) for word in words.tolist()])
    return (
        words[is_none].tolist()
        if np.count_nonzero(~is_none) > 1 and 2 * counts[is_none].sum() < len(values)
        else []
    )


def settled_labels(values: NDArray[np.str_], task: str) -> NDArray[Any]:
    """Spell each label in one way, and read a quantity that is held as text, both as in a file."""
    words = np.unique(values)
    texts = Texts(words.searchsorted(values), words.tolist())
    if task != CLASSIFICATION and all(map(spells_number, texts.words[:: 1 + len(words) // 100])):
        numbers = Numbers.parsed(texts, ".", MissingWords(), is_sure=False, as_format_1=False).values
        if np.isfinite(numbers).all() and (task == REGRESSION or infer_task(numbers) == REGRESSION):
            return numbers
    labels = texts.commonest_spellings(MissingWords(not_missing=texts.words))
    if None in labels:
        row = np.argmax(texts.codes == labels.index(None))
        raise InputError(f"y is blank in row {row} (counting from 0)")
    return values if labels == texts.words else np.array(labels)[texts.codes]


@dataclass(frozen=True, eq=False)
class Task:
    """The question asked, apart from any rows. For regression there are no classes and no costs.

    `cost_columns` is shaped as `costs`, if any is read from a column: that column's position, or else -1. Such a
    cell of `costs` holds the column's mean in training, which serves the theory of mixes and never a score.
    `is_inferred` says that the user left it to us whether numbers are classes. Files do not keep it.
    `bounds` hold a quantity's predictions: one of them is 0 if no target lies beyond 0 on that side.
    """

    classes: NDArray[Any]
    costs: NDArray[np.float64]
    positive: int
    cost_columns: NDArray[np.int32] | None = None
    is_inferred: bool = False
    bounds: tuple[float, float] = (-np.inf, np.inf)

    @property
    def name(self) -> str:
        return CLASSIFICATION if self.n_classes else REGRESSION

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def n_outputs(self) -> int:
        """Two classes share one output: the logit of the later one."""
        return self.n_classes if self.n_classes > 2 else 1

    @property
    def has_equal_costs(self) -> bool:
        return self.cost_columns is None and np.array_equal(self.costs, 1 - np.eye(self.n_classes))

    def require_classes(self, what: str) -> None:
        if not self.n_classes:
            raise InputError(
                f"{what} needs classes, but the task is regression; if y holds classes, give task='classification'"
            )

    def encode(self, y: VectorLike, n_rows: int) -> NDArray[Any]:
        """Return (n_rows,) int32 class numbers, or float64 values, for new labels."""
        values = as_vector("y", y, n_rows)
        if not self.n_classes:
            return _quantities(settled_labels(values, REGRESSION) if values.dtype.kind == "U" else values)
        labels, inverse = np.unique(values, return_inverse=True)
        return np.array([class_number("y", label, self.classes) for label in labels], dtype=np.int32)[inverse]


def _quantities(values: NDArray[Any]) -> NDArray[np.float64]:
    if values.dtype.kind == "U":
        raise InputTypeError(f"y must hold numbers for regression, got {plain(values[0])!r}")
    return values.astype(np.float64)


def sign_bounds(targets: NDArray[np.float64]) -> tuple[float, float]:
    return (0.0 if targets.min() >= 0 else -np.inf), (0.0 if targets.max() <= 0 else np.inf)


def read_targets(
    y: VectorLike,
    n_rows: int | None = None,
    *,
    task: str = "auto",
    costs: Costs = None,
    positive: Any = None,
    implied: str | None = None,
) -> tuple[Task, NDArray[Any]]:
    """Settle the task on all rows, and return it with int32 class numbers or float64 values."""
    values = as_vector("y", y, n_rows)
    if len(values) < 2:
        raise InputError("at least 2 rows are needed, got 1 sample")
    speaks_of_classes = costs is not None or positive is not None
    if values.dtype.kind == "U":
        values = settled_labels(values, CLASSIFICATION if speaks_of_classes and task == "auto" else task)
    is_inferred = task == "auto" and not speaks_of_classes and values.dtype.kind in "iuf"
    if choice("task", task, TASKS) == "auto":
        task = infer_task(values, CLASSIFICATION if speaks_of_classes else implied)
    if task == REGRESSION:
        if speaks_of_classes:
            raise InputError("costs and positive apply to classes, but the task is regression")
        targets = _quantities(values)
        return Task(
            np.empty(0), np.empty((0, 0)), 0, is_inferred=is_inferred, bounds=sign_bounds(targets)
        ), targets

    classes, counts = np.unique(values, return_counts=True)
    # Asking for the inverse would sort the rows' numbers, which is very slow where most of them tie.
    numbers = classes.searchsorted(values)
    if len(classes) < 2:
        raise InputError(f"y has only one class, {listing(classes)}; at least two classes are needed")
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"y has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}; for a quantity, give task='regression'"
        )
    chosen = (
        default_positive(classes, counts) if positive is None else class_number("positive", positive, classes)
    )
    if positive is not None and len(classes) > 2:
        warn(
            f"positive is for two classes; with {len(classes)}, each measure is of them all. "
            f"To judge one class against the rest, pass y == {plain(positive)!r}",
            FastbootWarning,
        )
    settled = Task(classes, cost_matrix(costs, classes), chosen, None, is_inferred)
    return settled, numbers.astype(np.int32)


def stray_labels(task: Task, counts: NDArray[np.integer]) -> Iterator[str]:
    """What to say of classes that look like slips. `counts` (n_classes,) are their rows."""
    if counts.sum() >= _ROWS_TO_TELL and len(rare := task.classes[counts <= _STRAY_ROWS]):
        advice = "; if y is a quantity, give task='regression'" * (task.is_inferred and task.n_classes > 2)
        yield (
            f"y has only one or two cases of {listing(rare)}, too few to learn or to judge, yet each label counts as "
            f"a class; correct or drop any that is a slip{advice}"
        )
