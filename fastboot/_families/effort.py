"""The amounts of work that the argument `effort` of `tune` names. None is a time, so results repeat."""

from typing import NamedTuple

from fastboot._checks import choice
from fastboot._choices import EFFORT_NAMES


class Effort(NamedTuple):
    """n_folds: those on which a blend is trained and judged.
    fewest_repeats, most_repeats: of those folds. A shorter table gets more.
    search_rows: the search takes folds until so many rows are held out.
    n_small, n_deep, n_boosted: how many members of each family are searched, from the first in its list.
    length: a factor on the most steps and rounds of training.
    tries_variants: whether other class mixes, and training for the measure, are tried beside the blend.
    """

    n_folds: int
    fewest_repeats: int
    most_repeats: int
    search_rows: int
    n_small: int
    n_deep: int
    n_boosted: int
    length: float
    tries_variants: bool = True


EFFORTS = {
    "quick": Effort(4, 1, 1, 250, 1, 1, 1, 0.25, tries_variants=False),
    "normal": Effort(8, 1, 3, 500, 2, 3, 2, 1),
    "thorough": Effort(8, 2, 4, 2000, 2, 6, 6, 2),
}
# Past so many rows, fits are steady enough to gain little from more folds and members.
_LONG_ROWS = 15_000
_IF_LONG = {
    "quick": EFFORTS["quick"]._replace(n_folds=3),
    "normal": EFFORTS["normal"]._replace(n_folds=5, n_small=1, n_deep=2, n_boosted=1),
    "thorough": EFFORTS["thorough"]._replace(n_folds=5),
}


# On counts and censored times, the second small network and boosted member, and repeats of the folds, gained nothing.
_IF_NOISY = EFFORTS | {"normal": EFFORTS["normal"]._replace(most_repeats=1, n_small=1, n_boosted=1)}


def read_effort(effort: str, n_rows: int, is_noisy: bool = False) -> Effort:
    efforts = _IF_LONG if n_rows > _LONG_ROWS else _IF_NOISY if is_noisy else EFFORTS
    return efforts[choice("effort", effort, EFFORT_NAMES)]
