"""Arguments that several public functions take, each described once."""

import inspect
import re
from collections import ChainMap
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

Documented = TypeVar("Documented")

_COMMON = """
X : data frame or array of shape (n_rows, n_columns)
    A pandas or polars frame, an Arrow table or an array. Numbers, text, categories, dates and missing cells are
    taken as they are, with no encoder, imputer or scaler.
y : array of shape (n_rows,)
    Each row's class label or quantity, or a `Surv` of its time of follow-up and its event.
task : {"auto", "classification", "regression", "count", "amount", "survival"}, default "auto"
    With "auto", text, two distinct values, or up to 20 whole numbers that do not tail off are classes, and whole
    numbers from 0 or 1 with a long tail are counts. A "count" is fitted by Poisson deviance on a log link, and an
    "amount" by gamma deviance, or by Tweedie's of power 1.5 if it has zeros.
exposure : str or array of shape (n_rows,), optional
    What each count or amount is in proportion to, such as years at risk. Its logarithm is an offset. A str names
    that column of `X`, which is then no input, and from which the model reads each new row's.
horizon : float or duration, optional
    For a `Surv`, the time by which the model gives its risk, decides and is judged. By default it is about the
    median time of the events.
groups : array of shape (n_rows,) or str, optional
    Each row's subject, such as a patient with several visits. No split divides a group. A str names that column of
    `X`, which is then no input.
time : array of shape (n_rows,) or str, optional
    Each row's date, period or number. The later half of the rows is then judged, part by part, by fits to the rows
    before it, and intervals resample whole periods. A `resampling` must then always hold out later rows. A str
    names that column of `X`, which is then no input unless `keep` names it too.
copies : {"auto", "together", "apart"}, default "auto"
    "auto" finds related rows and lets no split divide them: copies, repeated subjects and neighbours in time. Rows
    that SMOTE made count for nothing. "together" also takes all identical rows as one case, and "apart" takes
    every row as independent.
keep : str or list of str, optional
    Columns to use as they are, though screening would leave them out or take their -999 for a code. It leaves out
    identifiers, free text, repeated subjects and columns that give the outcome away.
monotone : dict, optional
    ``{column: 1 or -1}``. The positive class's probability, or the prediction, never falls (1) or never rises (-1)
    as that numeric or date column grows. It needs two classes or a quantity, and cannot be set for a scikit-learn
    estimator.
costs : dict or array of shape (n_classes, n_classes), optional
    ``{label: cost of misclassifying it}``, ``{(true, predicted): cost}``, or a matrix with the true classes as
    rows, in sorted order. Mistakes that a dict leaves out cost 1. In a dict, a cost may be the name of a numeric
    column of `X`, which then gives each row its own.
positive : label, optional
    The class that sensitivity, thresholds and `monotone` speak of. By default it is 1, true or yes, and of other
    labels the rarer.
sample_weight : array of shape (n_rows,) or str, optional
    How much each row counts, in training and in every score. A row is still resampled as one. Their unit changes
    nothing. A str names that column of `X`, which is then no input unless `keep` names it too.
rng : int, numpy.random.Generator or None, default 0
    The seed. None takes a fresh one, which the result keeps as `seed`.
n_threads : int, optional
    By default all that the job may use. It never changes the result.
executor : concurrent.futures.Executor, optional
    Train on its workers, such as MPI ranks or a Dask cluster. It never changes the result.
progress : bool, default False
    Show progress on stderr.
checkpoint : str, path or Checkpoint, optional
    A folder in which finished fits are stored, so that the same call made again does only what is left.
ax : matplotlib.axes.Axes, optional
    Where to draw; by default, in a new figure.
"""
_DESCRIBED = re.compile(r"^(\w+(?:, \w+)*) : .+(?:\n+ {4}.+)+", re.MULTILINE)
_SECTION = re.compile(r"^(Parameters|Attributes)\n-+\n.*?(?=\n\n\w|\Z)", re.MULTILINE | re.DOTALL)
# The title of a section is no name, as its underline shows.
_BARE_NAMES = re.compile(r"^\w+(, \w+)*$(?!\n-)", re.MULTILINE)


@cache
def _entries(text: str) -> dict[str, str]:
    # Reversed, so that a parameter wins over an attribute of the same name further down.
    found = reversed([*_DESCRIBED.finditer(inspect.cleandoc(text))])
    return {name: entry[0] for entry in found for name in entry[1].split(", ")}


def shared_parameters(*sources: Any) -> Callable[[Documented], Documented]:
    """Fill in each line of a docstring's Parameters or Attributes that has names alone, such as ``groups, time``.

    A name gets its type and description from the first of the `sources` that has them, or else from the common ones
    above. A source is a documented function or class, or a text. Lines indented under the names go on from there.
    """
    texts = [source if isinstance(source, str) else source.__doc__ or "" for source in sources]
    entries = ChainMap(*map(_entries, [*texts, _COMMON]))

    def described(names: re.Match[str]) -> str:
        # Names that are described together give that description once.
        return "\n".join(dict.fromkeys(entries[name] for name in names[0].split(", ")))

    def fill(documented: Documented) -> Documented:
        # `python -OO` strips docstrings.
        if documented.__doc__:
            docstring = inspect.cleandoc(documented.__doc__)
            documented.__doc__ = _SECTION.sub(
                lambda section: _BARE_NAMES.sub(described, section[0]), docstring
            )
        return documented

    return fill
