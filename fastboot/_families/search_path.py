"""The line along which `tune` searches one kind of model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastboot._families.protocol import Family

# {column: 1 or -1}, or None.
Directions = dict[str, int] | None


@dataclass(frozen=True, eq=False)
class SearchPath:
    """The `values` of one setting, in rising order, and the family at each. A search begins with the `first` of them.

    name: the family's, as the argument `models` has it.
    counts_steps: whether the setting is how long training lasts. One run then gives every shorter one too.
    """

    name: str
    values: tuple[float, ...]
    first: tuple[float, ...]
    family_at: Callable[[Any], Family]
    counts_steps: bool = False


def doubling_steps(
    name: str, fewest: int, first_up_to: int, most: int, family_at: Callable[[int], Family]
) -> SearchPath:
    n_steps = tuple(fewest * 2**power for power in range((most // fewest).bit_length()))
    first = tuple(n for n in n_steps if n <= first_up_to)
    return SearchPath(name, n_steps, first, family_at, counts_steps=True)
