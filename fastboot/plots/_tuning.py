"""What `tune` compared: the candidates, and the sizes and decays before them."""

from __future__ import annotations

import textwrap
from itertools import cycle, groupby
from typing import TYPE_CHECKING

import numpy as np

from fastboot._docstrings import shared_parameters
from fastboot._text import hidden_units, shortened
from fastboot.exceptions import InputTypeError
from fastboot.plots._axes import BLUE, GREEN, GREY, ORANGE, PURPLE, NotApplicable, axes, finish, list_axes
from fastboot.plots._text import text
from fastboot.tuning import Candidate, Tuned, which_is_better

if TYPE_CHECKING:
    from matplotlib.axes import Axes
_NAME_WIDTH = 32
# The colour and the line of each family that is searched by its number of steps.
_STEPS_STYLES = {"additive": (GREY, ":"), "deep": (PURPLE, "-."), "trees": ("black", "--")}
# Beyond this ratio of the worst loss to the best, a linear axis would hide the differences that matter.
_LOG_RATIO = 8


def require_tuned(tuned: Tuned) -> Tuned:
    if not isinstance(tuned, Tuned):
        raise InputTypeError(f"tuned must be the result of tune, got a {type(tuned).__name__}")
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


def _wrapped_name(tuned: Tuned, candidate: Candidate) -> str:
    name = candidate.name.replace(str(tuned.positive), shortened(tuned.positive))
    return "\n".join(text(line) for line in textwrap.wrap(shortened(name, 2 * _NAME_WIDTH - 6), _NAME_WIDTH))


@shared_parameters()
def candidate_scores(tuned: Tuned, ax: Axes | None = None) -> Axes:
    """Plot each candidate's out-of-fold score, with the 95% interval of its difference from the chosen one.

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
    ax = list_axes(ax, [_wrapped_name(tuned, candidate) for candidate in candidates], line_height=0.27)
    chosen = tuned.chosen
    ax.axvline(chosen.estimate, color=ORANGE, linewidth=1)
    ax.plot(chosen.estimate, candidates.index(chosen), "*", ms=12, color=ORANGE, mec="black", label="chosen")
    for tied, colour, marker, label in ((True, BLUE, "o", "ties"), (False, GREY, "s", "differs")):
        if lines := [i for i, other in enumerate(candidates) if other.tied == tied and not other.chosen]:
            group = [candidates[i] for i in lines]
            ax.hlines(lines, *paired_ends(tuned, group), color=colour, alpha=0.5, linewidth=2)
            ax.plot([other.estimate for other in group], lines, marker, color=colour, ms=4, label=label)
    scale_scores(ax, "x", tuned, candidates)
    return finish(ax, title="Candidates", xlabel=score_label(tuned))


@shared_parameters()
def search_losses(tuned: Tuned, ax: Axes | None = None) -> Axes:
    """Plot the out-of-fold loss of each size of network against the weight decay.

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
    # Decays are tried in equal ratios, and may be 0, so each gets a tick of its own.
    ax, decays = axes(ax), sorted({trial.decay or 0 for trial in by_decay})
    # Strong decay makes all sizes alike, so their markers must show through each other.
    styles = cycle([(BLUE, "+-"), (GREEN, "x-"), (PURPLE, "1-")])
    for hidden, path in groupby(by_decay, key=lambda trial: trial.hidden):
        colour, style = next(styles) if hidden else (GREY, "D--")
        positions, losses = np.transpose([(decays.index(trial.decay or 0), trial.loss) for trial in path])
        label = hidden_units(hidden) if hidden else "linear"
        ax.plot(positions, losses, style, color=colour, markersize=7, fillstyle="none", label=label)
    for family, (colour, style) in _STEPS_STYLES.items():
        if family_trials := [trial for trial in trials if trial.family == family]:
            best = min(family_trials, key=lambda trial: trial.loss)
            ax.axhline(best.loss, color=colour, ls=style, label=f"{family}, best at {best.steps} steps")
    chosen = tuned.chosen
    for trial in by_decay:
        if chosen.family != "blend" and (trial.hidden, trial.decay) == (chosen.hidden, chosen.decay):
            position = decays.index(trial.decay or 0)
            ax.plot(position, trial.loss, "o", ms=16, mew=1.6, mfc="none", color=ORANGE, label="chosen")
    ax.set_xticks(range(len(decays)), [f"{decay:g}" for decay in decays], fontsize="small")
    ylabel = f"Out-of-fold {tuned.model._rule.outcome.words.loss}"
    return finish(ax, title="Size and decay", xlabel="Weight decay", ylabel=ylabel)
