"""Reading the size of fitted networks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._display import Passage, Shown
from fastboot._model import Fits, Model
from fastboot._text import counted
from fastboot.exceptions import InputTypeError
from fastboot.structure._connections import live

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Sizes(Shown):
    """The connections, hidden units and inputs that each fitted network has kept, as `sizes` returns them.

    Print it for the least, median and most of each. The entries of a network that diverged are masked.

    Attributes
    ----------
    weights : ndarray of int, shape (n_networks,)
        The number of connections that are not 0, without biases. This is the measure `size`.
    hidden : ndarray of int, shape (n_networks, n_hidden_layers)
        The number of units in each hidden layer that lie on a path from an input to an output.
    uses : ndarray of bool, shape (n_networks, n_inputs)
        Whether each input has a path to an output.
    input_names : tuple of str
        The names of the inputs, in the order of `uses`.
    """

    weights: np.ndarray
    hidden: np.ndarray
    uses: np.ndarray
    input_names: tuple[str, ...]

    def _columns(self) -> dict[str, np.ndarray]:
        hidden = {f"hidden_{depth}": units for depth, units in enumerate(self.hidden.T, 1)}
        return {"weights": self.weights, "inputs": self.uses.sum(axis=1), **hidden}

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes as plain lists, which JSON can hold.

        Returns
        -------
        dict
            It has the keys "weights", "hidden", "uses" and "input_names", with None for the entries of a network that
            diverged.
        """
        arrays = {name: getattr(self, name).tolist() for name in ("weights", "hidden", "uses")}
        return {**arrays, "input_names": list(self.input_names)}

    def to_frame(self) -> pd.DataFrame:
        """Return the counts as a table with a row for each network.

        Returns
        -------
        pandas.DataFrame
            Its columns are "weights", "inputs" (how many are used), and "hidden_1", "hidden_2" and so on for the units
            of each layer. They are missing for a network that diverged.
        """
        import pandas as pd

        return pd.DataFrame(
            {name: column.tolist() for name, column in self._columns().items()}, dtype="Int64"
        )

    def _passages(self) -> list[Passage]:
        rows = [
            [name, *(f"{value:g}" for value in np.quantile(values, [0, 0.5, 1]))]
            for name, column in self._columns().items()
            if len(values := np.ma.compressed(column))
        ]
        return [([counted(len(self.weights), "network"), "least", "median", "most"], rows)]


def sizes(fitted: Fits | Model) -> Sizes:
    """Count the connections, hidden units and inputs that each fitted network uses.

    Parameters
    ----------
    fitted : Fits or Model
        Fitted networks, and not scikit-learn estimators or trees. Of a blend, only the heaviest networks are read,
        with a `FastbootWarning`.

    Returns
    -------
    Sizes
        The counts for each network, and which inputs it uses.

    Examples
    --------
    See how often pruning keeps each column, of which only the first two matter:

    >>> import numpy as np
    >>> import fastboot as fb
    >>> X = np.random.default_rng(0).normal(size=(200, 6))
    >>> y = np.where(X[:, 0] + X[:, 1] > 0, "high", "low")
    >>> learner = fb.Learner(fb.Network(hidden=(2,)), fb.structure.Pruning())
    >>> found = fb.structure.sizes(fb.fit_networks(X, y, learner, resampling=fb.resampling.Bootstrap(5)))
    >>> found.hidden.shape
    (5, 1)
    >>> found.uses.mean(axis=0)[:2].tolist()
    [1.0, 1.0]
    """
    if not isinstance(fitted, Fits | Model):
        raise InputTypeError(f"fitted must be Fits or a Model, got {type(fitted).__name__}")
    networks = fitted._networks
    layout = networks.layout
    uses, *hidden = (part.any(axis=2) for part, _ in layout.layers(live(layout, networks.weights)))
    units = np.array([layer.sum(axis=1) for layer in hidden], np.int64).reshape(-1, len(networks.weights)).T
    arrays = layout.n_connections(networks.weights), units, uses
    weights, units, uses = (_masked(array, fitted._heaviest.diverged) for array in arrays)
    return Sizes(weights, units, uses, tuple(fitted._input_names(networks)))


def _masked(values: Any, diverged: np.ndarray) -> Any:
    if diverged.any():
        values = np.ma.masked_array(values)
        values[diverged] = np.ma.masked
    return values
