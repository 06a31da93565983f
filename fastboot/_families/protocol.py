"""What every family of model provides: a `Family` before training, and an `Ensemble` of fits after it.

A family gives the abstract methods and, unless it is a black box, `rescaled`, `row_scorer`, `onnx_outputs`, `to_file`
and a `from_file` for `read_ensemble`. To be searched by `tune`, it also gives a `SearchPath`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastboot._arrays import Array, Counts, Doubles, Stacked, Weights
from fastboot._backend import NetworkTerms, Resamples, SavedRuns, TreeTerms
from fastboot._codes import StopFlag
from fastboot._data import Coding, Dataset, Features
from fastboot._npz import Arrays
from fastboot._onnx import Value
from fastboot._outcomes import Outcome
from fastboot.exceptions import InputError
from fastboot.measures import Measure, Rule
from fastboot.network import Network

if TYPE_CHECKING:
    from fastboot._families.networks.ensemble import NetworkEnsemble

FamilyT = TypeVar("FamilyT", bound="Family")
# One fit, taken apart by column so that it can score many altered copies of a row quickly.
Terms = NetworkTerms | TreeTerms

# {column: 1 or -1}, or None.
Directions = dict[str, int] | None

_ROWS_FOR_CAPACITY = 50_000


class FitRequest(NamedTuple, Generic[FamilyT]):
    """One fit of `family` is wanted on each of the `resamples`, and `rule` will read its outputs.

    start: the number of an earlier request whose fit on the same resample is a warm start, or None.
    start_shifts: (n, n_outputs), which move the outputs of that fit to this request's class mix.
    is_alone: whether the whole job has just one resample.
    saved: where a family with `shared_work` may keep its runs, and finds those of an earlier job to resume.
    """

    family: FamilyT
    rule: Rule
    resamples: Resamples
    start: int | None = None
    start_shifts: Weights | None = None
    is_alone: bool = False
    saved: SavedRuns | None = None


class Family(ABC):
    """A kind of model with its settings, as a frozen dataclass that pickles.

    network: the shape of its networks, for the searches and measures that are about one; otherwise None.
    """

    network: Network | None = None

    @classmethod
    @abstractmethod
    def train(
        cls, requests: Mapping[int, FitRequest[Self]], dataset: Dataset, seed: int, stop: StopFlag
    ) -> Mapping[int, Ensemble]:
        """Serve numbered requests together, so that they can share work.

        No fit may depend on another request, except the one that it starts from.
        """

    @abstractmethod
    def blank(self, dataset: Dataset, n: int) -> Ensemble:
        """`n` fits, with arrays of the shapes that training gives and nothing in them."""

    @abstractmethod
    def checkpoint_settings(self, mix: dict[str, Any], rule: Rule, is_warm_start: bool) -> dict[str, Any]:
        """All that decides its fits, with the settings of the class `mix`. docs/formats.md fixes the names."""

    @property
    def needs_source(self) -> bool:
        """Whether it reads the user's own table, and not just the coded values."""
        return False

    @property
    def trained_for(self) -> Measure | None:
        """The measure that is its objective, if one is."""
        return None

    @property
    def reads_costs(self) -> bool:
        """Whether the costs of errors affect its training."""
        return False

    def has_usual_loss(self, outcome: Outcome) -> bool | None:
        """Whether it is trained for the outcome's usual loss; None if only its residuals can tell."""
        return None

    def for_warm_start(self) -> Self:
        """Its settings for training on from a fit at another class mix."""
        return self

    def without_shrinkage(self, dataset: Dataset) -> Self | None:
        """Its settings for a fit whose effects are not drawn towards none, if it has any."""
        return None

    @property
    def shared_work(self) -> Hashable:
        """Families with the same key share work if they are trained together. None shares with no other."""
        return None

    def work(self, dataset: Dataset) -> float:
        """Roughly that of one fit, so that the slowest can start first."""
        return np.inf

    def n_lanes(self, dataset: Dataset) -> int:
        """How many resamples it trains side by side, in the time of one."""
        return 1

    def row_bytes(self, dataset: Dataset) -> int:
        """The working memory for each drawn row. By default that is a float64 copy."""
        return 8 * dataset.features.values.shape[1]

    def table_bytes(self, dataset: Dataset) -> dict[str, int]:
        """The memory of each table that it derives from the data, by name: other families may share one."""
        return {}


class Ensemble(Stacked, ABC):
    """One fit for each of n resamples, as a frozen dataclass of arrays with n rows.

    noun: what messages call the fits.
    is_black_box: whether the fits can only be called. They then have no `terms` and no file, may give a probability of
        exactly 0, and are recalibrated after averaging.
    has_centred_terms: whether each column's term averages 0 over the rows that a fit drew.
    """

    noun: ClassVar[str]
    is_black_box: ClassVar[bool] = False
    has_centred_terms: ClassVar[bool] = False

    if TYPE_CHECKING:

        @property
        def status(self) -> NDArray[np.int8]:
            """(n,) the `Status` in which each fit's training ended."""

    @abstractmethod
    def outputs(
        self, features: Features, counts: Counts | None = None, stop: StopFlag | None = None
    ) -> Array:
        """On the scale of the link: (n, n_rows, n_outputs). Rows whose `counts` (n or 1, n_rows) are 0 are skipped."""

    def rescaled(self, slope: float, intercepts: Doubles) -> Self:
        """Fits whose outputs are `slope` times these, plus `intercepts` (n or 1, n_outputs)."""
        raise NotImplementedError

    def row_scorer(self) -> Any:
        """A kernel whose `outputs(values, out)` gives a single row's, sooner and with the same bits."""
        raise NotImplementedError

    @property
    def needs_source(self) -> bool:
        """As `Family.needs_source`."""
        return False

    @property
    def n_parameters(self) -> float:
        """Of one fit, as a bound on its degrees of freedom; infinite if there is none."""
        return np.inf

    @property
    def target_spread(self) -> float:
        """The unit in which it computes a quantity in float32, which sets its rounding error; otherwise 0."""
        return 0.0

    @property
    def networks(self) -> NetworkEnsemble | None:
        """The fits as weights and biases, for what only networks have, such as `Model.layers` and a scorecard."""
        return None

    @property
    def fitted_estimators(self) -> list[Any] | None:
        """The fits as scikit-learn objects, for `Model.estimators`."""
        return None

    def terms(self, coding: Coding, background: Callable[[], Doubles]) -> Sequence[Terms | None]:
        """Each fit's, for contributions. `background` makes coded rows whose columns are independent."""
        return [None] * len(self.status)

    def require_storable(self, verb: str) -> None:
        """Refuse a black box, which cannot be "saved" or "exported"."""
        if self.is_black_box:
            raise InputError(
                f"{self.noun} cannot be {verb}, because a model file holds no pickles; "
                "store this object, or its `estimators`, with pickle or joblib"
            )

    def to_file(self) -> tuple[dict[str, Any], Arrays]:
        """Its fields of the model file's description, and its arrays. `read_ensemble` reads them back."""
        raise NotImplementedError

    def onnx_outputs(self, coding: Coding, values: Value) -> Value:
        """`outputs` in an ONNX graph, from the coded columns `values` (n_rows, n_columns)."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class SearchPath:
    """The `values` of one setting, in rising order, and the family at each. A search begins with the `first` of them.

    name: the family's, as the argument `models` has it.
    counts_steps: whether the setting is how long training lasts. One run then gives every shorter one too.
    patience: up to this value, the search goes on for as long as the loss falls at all.
    """

    name: str
    values: tuple[float, ...]
    first: tuple[float, ...]
    family_at: Callable[[Any], Family]
    counts_steps: bool = False
    patience: float = 0


def capacity(dataset: Dataset) -> int:
    """A factor on the size of the families that train in steps, as only a long table can fill a larger model."""
    return 2 if dataset.n_rows >= _ROWS_FOR_CAPACITY else 1


def doubling_steps(
    name: str, fewest: int, first_up_to: int, most: int, family_at: Callable[[int], Family]
) -> SearchPath:
    n_steps = tuple(fewest * 2**power for power in range((most // fewest).bit_length()))
    first = tuple(n for n in n_steps if n <= first_up_to)
    return SearchPath(name, n_steps, first, family_at, counts_steps=True)
