"""Reading the size of fitted networks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastboot._display import Block, Shown
from fastboot._text import counted
from fastboot.engine import Fits, Model
from fastboot.structure._connections import live

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Sizes(Shown):
    """What each network has kept. A diverged network's entries are masked.

    weights: (n_networks,) connections that are not 0, without biases: the measure `size`.
    hidden: (n_networks, n_hidden_layers) units that lie on a path from an input to an output.
    uses: (n_networks, n_inputs) whether each of `input_names` has such a path.
    """

    weights: np.ndarray
    hidden: np.ndarray
    uses: np.ndarray
    input_names: tuple[str, ...]

    def _columns(self) -> dict[str, np.ndarray]:
        hidden = {f"hidden_{depth}": units for depth, units in enumerate(self.hidden.T, 1)}
        return {"weights": self.weights, "inputs": self.uses.sum(axis=1), **hidden}

    def to_dict(self) -> dict[str, Any]:
        """Plain lists, with None for a diverged network."""
        arrays = {name: getattr(self, name).tolist() for name in ("weights", "hidden", "uses")}
        return {**arrays, "input_names": list(self.input_names)}

    def to_frame(self) -> pd.DataFrame:
        """A row per network, with its numbers of weights, inputs and units."""
        import pandas as pd

        return pd.DataFrame(
            {name: column.tolist() for name, column in self._columns().items()}, dtype="Int64"
        )

    def _blocks(self) -> list[Block]:
        rows = [
            [name, *(f"{value:g}" for value in np.quantile(values, [0, 0.5, 1]))]
            for name, column in self._columns().items()
            if len(values := np.ma.compressed(column))
        ]
        return [([counted(len(self.weights), "network"), "least", "median", "most"], rows)]


def sizes(fitted: Fits | Model) -> Sizes:
    """Return the numbers of weights and hidden units, and the inputs in use, of each network in `fitted`."""
    if not isinstance(fitted, Fits | Model):
        raise TypeError(f"fitted must be Fits or a Model, got {type(fitted).__name__}")
    networks = fitted._networks
    layout = networks.layout
    uses, *hidden = (part.any(axis=2) for part, _ in layout.layers(live(layout, networks.weights)))
    units = (
        np.array([layer.sum(axis=1) for layer in hidden], dtype=np.int64).reshape(-1, len(networks.weights)).T
    )
    weights, units, uses = (
        _masked(array, fitted._heaviest.diverged)
        for array in (layout.n_connections(networks.weights), units, uses)
    )
    return Sizes(weights, units, uses, tuple(fitted._input_names(networks)))


def _masked(values: Any, diverged: np.ndarray) -> Any:
    if diverged.any():
        values = np.ma.masked_array(values)
        values[diverged] = np.ma.masked
    return values
