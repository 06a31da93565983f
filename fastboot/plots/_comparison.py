"""What `tune` compared: the candidates, and the sizes and decays before them."""

from __future__ import annotations

import textwrap
from itertools import cycle, groupby
from typing import TYPE_CHECKING

import numpy as np

from fastboot._docstrings import shared_parameters
from fastboot._text import hidden_units, shortened
from fastboot.exceptions import InputTypeError
from fastboot.plots._axes import BLUE, GREEN, GREY, ORANGE, PURPLE, SIZE, NotApplicable, axes, finish
from fastboot.plots._text import text
from fastboot.tuning import Candidate, Tuned, which_is_better

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NAME_WIDTH = 32
_BY_STEPS = {"additive": (GREY, ":"), "deep": (PURPLE, "-."), "trees": ("black", "--")}
# Beyond this ratio of the worst loss to the best, a linear axis would hide the differences that matter.
_LOG_RATIO = 8


def require_tuned(tuned: Tuned) -> Tuned:
    if not isinstance(tuned, Tuned):
        raise InputTypeError(f"tuned must be the result of tune, got a {type(tuned).__name__}")
    return tuned


def require_classes(tuned: Tuned, plot: str) -> Tuned:
    if not require_tuned(tuned).classes:
        raise NotApplicable(f"{plot} needs classes, but tuned is a regression")
    return tuned


def score_label(tuned: Tuned) -> str:
    name = text(tuned.measure) if len(tuned.measure) <= 20 else "score"
    return f"{name} ({which_is_better(tuned._evidence.measure)})"


def paired_ends(tuned: Tuned, candidates: list[Candidate]) -> np.ndarray:
    """(2, n) ends of the paired intervals, on the scale of the scores: one that holds the chosen score ties."""
    differences = [candidate.difference_interval or (np.nan, np.nan) for candidate in candidates]
    return tuned.chosen.estimate + np.reshape(differences, (-1, 2)).T


def scale_scores(ax: Axes, axis: str, tuned: Tuned, candidates: list[Candidate]) -> None:
    """Make the axis "x" or "y" logarithmic if the losses on it span a wide range."""
    from matplotlib.ticker import LogLocator, NullFormatter

    scores = np.array([candidate.estimate for candidate in [*candidates, tuned.chosen]])
    low, high = np.nanmin(scores), np.nanmax(scores)
    if tuned._evidence.measure.direction == "lower" and 0 < _LOG_RATIO * low < high:
        ax.set(**{f"{axis}scale": "log", f"{axis}lim": (low / 1.6, high * 1.4)})
        ticks = getattr(ax, f"{axis}axis")
        ticks.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 50 * low else (1,)))
        ticks.set_major_formatter("{x:g}")
        ticks.set_minor_formatter(NullFormatter())


def candidates_height(tuned: Tuned) -> float:
    """The inches that give each candidate's name two lines."""
    return 1.6 + 0.27 * len(tuned.candidates)


def _tick(tuned: Tuned, candidate: Candidate) -> str:
    name = candidate.name.replace(str(tuned.positive), shortened(tuned.positive))
    return "\n".join(text(line) for line in textwrap.wrap(shortened(name, 2 * _NAME_WIDTH - 6), _NAME_WIDTH))


@shared_parameters()
def candidate_scores(tuned: Tuned, ax: Axes | None = None) -> Axes:
    """Plot each candidate's held-out score, with the 95% interval of its difference from the chosen one.

    Parameters
    ----------
    tuned : Tuned
        The result of `tune`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    candidates = list(require_tuned(tuned).candidates)
    ax = axes(ax, (SIZE[0], candidates_height(tuned)))
    ax.axvline(tuned.chosen.estimate, color=ORANGE, linewidth=1)
    ax.plot(
        tuned.chosen.estimate,
        candidates.index(tuned.chosen),
        "*",
        ms=12,
        color=ORANGE,
        mec="black",
        label="chosen",
    )
    for tied, colour, marker, label in ((True, BLUE, "o", "ties"), (False, GREY, "s", "differs")):
        if places := [i for i, one in enumerate(candidates) if one.tied == tied and not one.chosen]:
            members = [candidates[i] for i in places]
            ax.hlines(places, *paired_ends(tuned, members), color=colour, alpha=0.5, linewidth=2)
            ax.plot(
                [one.estimate for one in members], places, marker, color=colour, markersize=4, label=label
            )
    ax.set_yticks(range(len(candidates)), [_tick(tuned, one) for one in candidates], fontsize="small")
    scale_scores(ax, "x", tuned, candidates)
    limits = (len(candidates) - 0.5, -0.5)
    return finish(ax, title="Candidates", xlabel=score_label(tuned), ylim=limits)


@shared_parameters()
def search_losses(tuned: Tuned, ax: Axes | None = None) -> Axes:
    """Plot the held-out loss of each size of network against the weight decay.

    A family that is searched by how long it trains is a level line, at its best loss.

    Parameters
    ----------
    tuned : Tuned
        The result of `tune`.
    ax

    Returns
    -------
    matplotlib.axes.Axes
    """
    trials = require_tuned(tuned).search
    if len(trials) < 2:
        raise NotApplicable("search_losses needs a search, but size and decay were fixed")
    by_decay = [trial for trial in trials if trial.steps is None]
    # Decays are tried in equal ratios, and may be 0, so each gets a place of its own.
    ax, decays = axes(ax), sorted({trial.decay or 0 for trial in by_decay})
    # Strong decay makes all sizes alike, so their markers must show through each other.
    styles = cycle([(BLUE, "+-"), (GREEN, "x-"), (PURPLE, "1-")])
    for hidden, path in groupby(by_decay, key=lambda trial: trial.hidden):
        colour, style = next(styles) if hidden else (GREY, "D--")
        places, losses = np.transpose([(decays.index(trial.decay or 0), trial.loss) for trial in path])
        label = hidden_units(hidden) if hidden else "linear"
        ax.plot(places, losses, style, color=colour, markersize=7, fillstyle="none", label=label)
    for family, (colour, style) in _BY_STEPS.items():
        if own := [trial for trial in trials if trial.family == family]:
            best = min(own, key=lambda trial: trial.loss)
            ax.axhline(
                best.loss, color=colour, linestyle=style, label=f"{family}, best at {best.steps} steps"
            )
    for trial in by_decay if tuned.chosen.family != "blend" else ():
        if (trial.hidden, trial.decay) == (tuned.chosen.hidden, tuned.chosen.decay):
            ax.plot(
                decays.index(trial.decay or 0),
                trial.loss,
                "o",
                ms=16,
                mew=1.6,
                mfc="none",
                color=ORANGE,
                label="chosen",
            )
    ax.set_xticks(range(len(decays)), [f"{decay:g}" for decay in decays], fontsize="small")
    ylabel = f"Held-out {'cross-entropy' if tuned.classes else 'squared error'}"
    return finish(ax, title="Size and decay", xlabel="Weight decay", ylabel=ylabel)
