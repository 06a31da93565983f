"""The classes of fastboot's errors and warnings, so that each kind can be caught or filtered.

Bad input raises an `InputError`, which is a `ValueError`, or an `InputTypeError`, which is a `TypeError`. A warning
points at the line of your code that called fastboot.
"""

__all__ = [
    "ConvergenceWarning",
    "DataWarning",
    "EstimateWarning",
    "FastbootError",
    "FastbootWarning",
    "InputError",
    "InputTypeError",
]


class FastbootError(Exception):
    """The base class of the errors by which fastboot refuses its input.

    Their messages name the cause. A `ValueError` or `TypeError` that is not one of them came from elsewhere, such as
    from your own estimator, or is a fault in fastboot.

    Examples
    --------
    >>> import fastboot as fb
    >>> try:
    ...     fb.Network(decay=-1)
    ... except fb.exceptions.FastbootError as error:
    ...     print(error)
    decay must be at least 0, got -1
    """


class InputError(FastbootError, ValueError):
    """An argument, a table or a file has a value that cannot be used."""


class InputTypeError(FastbootError, TypeError):
    """An argument or a column has a type that cannot be used."""


class FastbootWarning(UserWarning):
    """The base class of every warning that fastboot gives.

    It is also given by itself for what fits none of its subclasses, such as a setting that has no effect.

    Examples
    --------
    Turn all of fastboot's warnings into errors, within one block:

    >>> import warnings
    >>> from fastboot.exceptions import FastbootWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", FastbootWarning)
    """


class ConvergenceWarning(FastbootWarning):
    """Some networks diverged, or did not fit their own training rows when they had to.

    The results of a network that diverged are NaN, and a lower `learning_rate` may help. A network has to classify all
    its training rows correctly if its trainer has `must_fit`; more iterations, hidden units or restarts may help it.
    Unlike scikit-learn's warning of the same name, this one is not given merely for reaching `max_iter`.
    """


class DataWarning(FastbootWarning):
    """Something in the table may make the result misleading.

    It says what screening did with the table: which columns it left out, which numbers it read as codes, and how it
    found the rows to be related. `keep` and ``copies="apart"`` overrule it.
    It also names a class that has only one or two rows, which may be a slip.
    """


class EstimateWarning(FastbootWarning):
    """An estimate is undefined on some resamples, or is known to mislead in this case.

    It is given, for example, when a class has too few rows for a score to be trusted, or when leave-one-out biases a
    ranking measure.
    """
