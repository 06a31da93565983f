"""The time of follow-up among the inputs, where the target is the event flag of right-censored survival data.

An event ends the follow-up, so that time is known only with the outcome, and is short where there was an event. It
predicts too loosely for `find_leaks`, and in general no statistic tells it from a cause. So the plainer the names are,
the less is asked of the data; without them, the data must show the end of a study. bench/screening.py checks the limits
on real tables. A column that has only the shape of such a time is suspected, and stays.
"""

from collections.abc import Sequence

import numpy as np

from fastboot._arrays import Doubles, Flags
from fastboot._data.screening.autocorrelation import is_sorted
from fastboot._data.screening.follow_up_names import (
    ColumnName,
    Target,
    TargetName,
    column_name,
    hints_at_a_time,
)
from fastboot._data.screening.sample import Sample, polynomials, ranks, standardised
from fastboot._data.screening.variables import TEXT, Variable

FOLLOW_UP = "time of follow-up"

# Censoring, and up to three competing events.
_MOST_CLASSES = 4
_FEWEST_ROWS, _FEWEST_TIMES, _MANY_TIMES, _FEWEST_EVENTS = 20, 3, 8, 15
_ANY, _NEVER = 0.0, np.inf
# The least AUC with which short times must pick out the events, for a target named as FLAG, NEUTRAL or OTHER.
_LEAST_AUC = {
    ColumnName.FOLLOW_UP: (_ANY, _ANY, 0.55),
    ColumnName.TIME: (_ANY, 0.6, 0.7),
    ColumnName.DURATION: (0.55, 0.65, 0.8),
    ColumnName.NAMESAKE: (0.65, _NEVER, 0.8),
    ColumnName.LAST_DATE: (0.6, 0.75, 0.85),
    ColumnName.OTHER_TIME: (0.8, _NEVER, _NEVER),
    ColumnName.OPAQUE: (_NEVER, _NEVER, _NEVER),
    ColumnName.OTHER: (_NEVER, _NEVER, _NEVER),
}
_LEAST_Z = (2, 3, 4)
# Of a column that may be a term or the clock of a series; and of one that is judged by its values alone.
_AUC_DESPITE_DOUBT, _AUC_WITHOUT_A_NAME = 0.75, 0.7
_EARLY_RISK, _MOST_SKEW_OF_CENSORING, _MOST_RIVALS, _NEWTON_STEPS = 0.7, 0.8, 100, 8
_MOST_SKEW_OF_A_SUSPECT = 1.5
# The share of a column's trend that another may have: for it to be left out, and to be suspected.
_RIVAL, _RIVAL_OF_A_SUSPECT = 0.9, 1.5
_CLEAR_Z, _CORRELATION_OF_A_COPY = 3, 0.98


def _auc(times: Doubles, is_event: Flags) -> tuple[float, float]:
    """The chance that an event's time is shorter than a censored row's, and its Mann-Whitney z statistic."""
    scores, n_events, n_rows = ranks(times), int(is_event.sum()), len(times)
    difference = float(scores[~is_event].mean() - scores[is_event].mean())
    return 0.5 + difference, difference * (12 * n_events * (n_rows - n_events) / n_rows) ** 0.5


def _starts_at_zero(times: Doubles) -> bool:
    """Whether the first is as near to 0 as so many times since entry would come. Ages and scores seldom are."""
    distinct = np.unique(times)
    return bool(0 <= distinct[0] <= max(np.diff(distinct).min(), max(0.05, 15 / len(times)) * distinct[-1]))


def _is_a_term(event_times: Doubles) -> bool:
    """Whether they were agreed beforehand, as a loan's 12, 18 or 36 months are. Events keep to no round numbers."""
    return bool(np.mean(event_times % 6 == 0) > 0.6)


def _is_a_schedule(times: Doubles) -> bool:
    """Whether even steps have equally many rows each, as those of a series or a panel do."""
    distinct, counts = np.unique(times, return_counts=True)
    steps = np.diff(distinct)
    return bool(np.ptp(counts) <= 0.1 * counts.max() and np.ptp(steps) <= 0.01 * steps.max())


def _unevenness(times: Doubles) -> float:
    """The Kolmogorov-Smirnov distance from a uniform distribution over their range."""
    return float(
        np.abs(np.sort(times) - np.linspace(times.min(), times.max(), len(times))).max() / np.ptp(times)
    )


def _least_auc(
    variable: Variable, name: ColumnName, target: Target, times: Doubles, is_event: Flags
) -> float:
    """What the names ask, or more if the values are unlike times since entry."""
    least = _LEAST_AUC[name][target.kind]
    if least == _NEVER or name == ColumnName.FOLLOW_UP or variable.is_date:
        return least
    if _is_a_schedule(times):
        return _NEVER
    if name == ColumnName.NAMESAKE and (
        times.max() <= 1 or not _may_be_event_times(variable, times, is_event)
    ):
        return _NEVER
    # The first events may come late, as in a test of wear, but then both names must be plain.
    are_early = np.quantile(times[is_event], 0.1) <= 0.4 * np.median(times[~is_event])
    is_from_entry = _starts_at_zero(times) and (are_early or least == _ANY)
    if not (is_from_entry or (target.is_plainly_a_flag and name == ColumnName.TIME)):
        return _NEVER
    if _is_a_term(times[is_event]):
        return max(least, _AUC_DESPITE_DOUBT) if target.is_plainly_a_flag else _NEVER
    if target.is_plainly_a_flag:
        return least
    # Time stamps rise down the table at a fairly steady rate.
    may_be_a_clock = _unevenness(times) < 0.1 and is_sorted(variable.values)
    return max(least, _AUC_DESPITE_DOUBT) if may_be_a_clock or len(np.unique(times)) < _MANY_TIMES else least


def _is_by_name(
    variable: Variable, name: ColumnName, target: Target, times: Doubles, is_event: Flags
) -> bool:
    least = _least_auc(variable, name, target, times, is_event)
    if least in (_ANY, _NEVER):
        return least == _ANY
    auc, z = _auc(times, is_event)
    return auc >= least and z >= _LEAST_Z[target.kind]


def _ends_in_a_heap(times: Doubles, is_event: Flags) -> bool:
    """Administrative censoring at one time: many rows end there with no event, and those just before end in one.

    At the ceiling of a score, such as a saturation of 100%, the risk is low too, but it falls there by degrees.
    """
    at_end = times == times.max()
    n_at_end, n_before = int(at_end.sum()), int((~at_end).sum())
    if n_at_end < max(_FEWEST_EVENTS, 0.1 * np.count_nonzero(~is_event)) or n_before < _FEWEST_EVENTS:
        return False
    before = np.sort(times[~at_end])
    is_just_before = ~at_end & (times >= before[-max(_FEWEST_EVENTS, n_before // 10)])
    risk_at_end, risk_before = is_event[at_end].mean(), is_event[is_just_before].mean()
    # Times in whole months, say, leave the last month's events in the heap.
    is_sudden = risk_before >= max(0.15, 10 * risk_at_end, 8 / n_at_end)
    return bool(is_sudden and risk_at_end <= 0.05 and is_event[~at_end].mean() >= 0.25)


def _skewness(values: Doubles) -> float:
    return float((standardised(values[:, None]) ** 3).mean())


def _scores_beyond_a_line(times: Doubles, is_event: Flags, curves: Doubles) -> tuple[Doubles, Doubles]:
    """The score statistics, and their covariance, for adding (n_rows, n) `curves` to a logistic regression on time."""
    x = standardised(times[:, None])[:, 0]
    line, slopes = np.column_stack([np.ones(len(x)), x]), np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        risks = 1 / (1 + np.exp(-(line @ slopes).clip(-30, 30)))
        weighted = line.T * (variances := risks * (1 - risks))
        information = weighted @ line + 1e-6 * np.eye(2)
        slopes += np.linalg.solve(information, line.T @ (is_event - risks))
    curves = curves - line @ np.linalg.solve(information, weighted @ curves)
    return curves.T @ (is_event - risks), (curves.T * variances) @ curves


def _levels_off(times: Doubles, is_event: Flags) -> bool:
    """Whether the risk falls steeply and then stays."""
    curve = -np.log(times + np.median(times) / 10)
    score, variance = _scores_beyond_a_line(times, is_event, curve[:, None])
    return bool(score[0] > _CLEAR_Z * variance[0, 0] ** 0.5)


def _falls_unsteadily(times: Doubles, is_event: Flags) -> bool:
    """Whether the log odds bend, as the hazard and the censoring make them. Those of a cause are often near a line."""
    scores, covariance = _scores_beyond_a_line(times, is_event, polynomials(times, 4))
    # 9.49 is the limit of chi-squared at the 5% level.
    return bool(scores @ np.linalg.pinv(covariance, 1e-6) @ scores > 9.49)


def _dies_away(times: Doubles, is_event: Flags) -> bool:
    """Whether events pile up early with a long tail, as relapses do, while the other rows spread to a closing date."""
    events, censored = times[is_event], times[~is_event]
    is_early = np.median(events) <= np.median(censored) / 4
    return bool(is_early and _skewness(events) >= 1.2 and _skewness(censored) <= 0.4)


def _crowd_in(times: Doubles, is_event: Flags) -> bool:
    """Whether rows grow far denser where the censoring starts, as they do after a least time of follow-up."""
    start = np.quantile(times[~is_event], 0.05)
    if np.mean(times[is_event] < start) < 0.25:
        return False
    # A heap at the top may be a cap.
    width, later = start / 3, np.sort(times[(times >= start) & (times < times.max())])
    n_before = np.count_nonzero((times >= start - width) & (times < start))
    n_after = (later.searchsorted(later + width) - np.arange(len(later))).max(initial=0)
    return bool(n_after - n_before >= max(n_before / 2, 4 * (n_after + n_before) ** 0.5))


def _has_staggered_ends(times: Doubles, is_event: Flags) -> bool:
    """Staggered entry and one closing date: the first times are events, and the censored bunch up late.

    A strong cause has only events at its low end too. But its risk goes on falling smoothly; and its values are
    spread evenly, or thin out towards 0, or have a long tail, which a closing date would cut off.
    """
    events, censored = times[is_event], times[~is_event]
    if min(len(events), len(censored)) < 2 * _FEWEST_EVENTS:
        return False
    late = np.median(censored)
    if is_event[times <= np.quantile(times, 0.1)].mean() < _EARLY_RISK or np.median(events) > 0.65 * late:
        return False
    if _skewness(censored) > min(_MOST_SKEW_OF_CENSORING, _skewness(events) - 0.2):
        return False
    thins_out = np.mean(times < late / 4) < 0.6 * np.mean((times >= late / 4) & (times < late / 2))
    # 1.95 is the Kolmogorov-Smirnov test's limit at the 0.1% level.
    is_uneven = _unevenness(times) > max(0.08, 1.95 / len(times) ** 0.5)
    return is_uneven and not thins_out and (_crowd_in(times, is_event) or _levels_off(times, is_event))


def _towers(
    variable: Variable, others: Sequence[Variable], sample: Sample, is_event: Flags, share: float = _RIVAL
) -> bool:
    """Whether none of the `others`, unless it is much the same column, has that `share` of its trend."""
    scores = sample.rank_scores([variable, *others[:_MOST_RIVALS]])
    trends = np.abs(scores.T @ (is_event - is_event.mean()))
    is_rival = np.abs(scores.T @ scores[:, 0]) < 0.7 * len(sample)
    return bool(trends[is_rival].max(initial=0) < share * trends[0])


def _may_be_event_times(variable: Variable, times: Doubles, is_event: Flags) -> bool:
    """Whether the events are spread over many values, from 0 on."""
    distinct, counts = np.unique(event_times := times[is_event], return_counts=True)
    if len(distinct) < _MANY_TIMES or counts.max() > 0.3 * counts.sum() or np.mean(event_times == 0) > 0.05:
        return False
    return variable.is_date or (_starts_at_zero(times) and not _is_a_term(event_times))


def _is_follow_up(variable: Variable, others: Sequence[Variable], sample: Sample, target: Target) -> bool:
    name = column_name(variable, target)
    if variable.span[0] < 0 and not (variable.is_date or name == ColumnName.FOLLOW_UP):
        return False
    sample = sample.filled(variable)
    times, classes = sample.values(variable), np.unique(sample.y).tolist()
    if len(times) < _FEWEST_ROWS or len(classes) < 2 or len(np.unique(times)) < _FEWEST_TIMES:
        return False
    # Three classes or more are seldom competing events, unless the target or the column says so.
    if len(classes) > 2 and target.kind == TargetName.OTHER and name != ColumnName.FOLLOW_UP:
        return False
    # A share is no time, and a column that says what else it is, such as a tenure, is believed.
    is_named_otherwise = name in (ColumnName.OTHER, ColumnName.OTHER_TIME) and not target.is_plainly_a_flag
    may_be_staggered = not (variable.is_date or times.max() <= 1 or is_named_otherwise)
    for censored in classes:
        is_event, is_as_coded = sample.y != censored, censored in target.censored
        if is_as_coded and _is_by_name(variable, name, target, times, is_event):
            return True
        if not _may_be_event_times(variable, times, is_event):
            continue
        # A heap is plain enough to show that a flag is the other way round.
        shows_an_end = ((is_as_coded or len(classes) == 2) and _ends_in_a_heap(times, is_event)) or (
            is_as_coded and may_be_staggered and _has_staggered_ends(times, is_event)
        )
        is_strong = shows_an_end and _auc(times, is_event)[0] >= _AUC_WITHOUT_A_NAME
        if is_strong and _towers(variable, others, sample, is_event):
            return True
    return False


def _is_a_copy(variable: Variable, time: Variable, sample: Sample) -> bool:
    """Whether it is that time in another unit, or its logarithm."""
    sample = sample.filled(time).filled(variable)
    if len(sample) < _FEWEST_ROWS:
        return False
    scores = sample.rank_scores([variable, time])
    return bool(abs(scores[:, 0] @ scores[:, 1]) >= _CORRELATION_OF_A_COPY * len(sample))


def find_follow_up(variables: Sequence[Variable], sample: Sample, target: Target) -> list[str]:
    """The names of the columns that hold the time of follow-up, or the date at which it ended."""
    if not sample.is_categorical or not 2 <= sample.n_classes <= _MOST_CLASSES:
        return []
    ordered = [variable for variable in variables if variable.kind != TEXT]
    times = [variable for variable in ordered if _is_follow_up(variable, ordered, sample, target)]
    return [
        variable.name
        for variable in ordered
        if variable in times or any(_is_a_copy(variable, time, sample) for time in times)
    ]


def _resembles_follow_up(times: Doubles, is_event: Flags) -> bool:
    """Whether events come from the start and then tail off, while the other rows end more abruptly."""
    events, censored = times[is_event], times[~is_event]
    if min(len(events), len(censored)) < _FEWEST_EVENTS:
        return False
    # Measurements grow rare towards 0, where the most rows are at risk of an event.
    late = np.median(censored)
    thins_out = np.mean(events < late / 4) < 0.4 * np.mean((events >= late / 4) & (events < late / 2))
    return not thins_out and _skewness(censored) <= min(_MOST_SKEW_OF_A_SUSPECT, _skewness(events) - 0.2)


def _auc_if_suspected(
    variable: Variable, others: Sequence[Variable], sample: Sample, target: Target
) -> float:
    """0 if it is not."""
    if variable.is_date or variable.span[0] < 0 or variable.span[1] <= 1:
        return 0
    is_named_otherwise = column_name(variable, target) == ColumnName.OTHER
    if is_named_otherwise and not (target.is_plainly_a_flag or hints_at_a_time(variable, target)):
        return 0
    sample = sample.filled(variable)
    times = sample.values(variable)
    for censored in target.censored:
        is_event = sample.y != censored
        if not (_may_be_event_times(variable, times, is_event) and _resembles_follow_up(times, is_event)):
            continue
        auc, z = _auc(times, is_event)
        is_strong = auc >= _AUC_WITHOUT_A_NAME and z >= max(_LEAST_Z)
        is_likely = is_strong and any(
            sign(times, is_event) for sign in (_dies_away, _falls_unsteadily, _crowd_in)
        )
        if is_likely and _towers(variable, others, sample, is_event, _RIVAL_OF_A_SUSPECT):
            return auc
    return 0


def suspect_follow_up(variables: Sequence[Variable], sample: Sample, target: Target) -> str | None:
    """The column that is most like a time of follow-up, though a strong cause could look the same."""
    most_classes = 2 if target.kind == TargetName.OTHER else _MOST_CLASSES
    if not sample.is_categorical or not 2 <= sample.n_classes <= most_classes:
        return None
    ordered = [variable for variable in variables if variable.kind != TEXT]
    aucs = {variable.name: _auc_if_suspected(variable, ordered, sample, target) for variable in ordered}
    return max(aucs, key=aucs.__getitem__) if any(aucs.values()) else None
