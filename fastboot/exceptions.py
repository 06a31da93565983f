"""The classes of fastboot's warnings, so that each kind can be filtered.

Bad input raises the built-in `ValueError` or `TypeError`. A warning points at the line of your code that called
fastboot.
"""

__all__ = ["ConvergenceWarning", "DataWarning", "EstimateWarning", "FastbootWarning"]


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

    It is given, for example, when rows look like copies of each other.

    Notes
    -----
    It also tells you of each choice below that fastboot has made for you, where the result depends on that choice.

    0, -1, False or "no" is the rarer of two classes
        It is taken as the positive class: for recall and the like, for a threshold, for `monotone` and for the
        direction of effects. Give `positive` to settle it. `fastboot.validate` gives an `EstimateWarning` for this.
    `y` has a few whole numbers, and the measure or the objective is a squared error
        The numbers are read as classes, and it is their probabilities that are scored. Give `task` to settle it.
    A class has only one or two rows, in a table of 20 or more, or is a rare spelling of another
        It is kept as a class. Correct the labels if it is a slip.
    Two pandas arguments have their index labels in different orders
        Rows are matched by position. Pass ``y.loc[X.index]`` to match them by label, or ``y.to_numpy()`` to keep to
        their positions.
    """


class EstimateWarning(FastbootWarning):
    """An estimate is undefined on some resamples, or is known to mislead in this case.

    It is given, for example, when a class has too few rows for a score to be trusted, or when leave-one-out biases a
    ranking measure. `fastboot.validate` also gives it when a measure depends on the positive class, and that class is
    0, -1, False or "no" only because it was the rarer.
    """
