"""What the names in a table say of survival data: whether the target is an event flag, and a column its time.

A name is matched whole, less its case and punctuation. So "days_to_death" is a time of follow-up, and
"days_since_last_relapse" is not.
"""

import re
from collections.abc import Sequence
from enum import Enum, IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from fastboot._data.frames.times import DURATION
from fastboot._data.screening.variables import Variable

_UNIT = "(?:day|week|wk|month|mth|mon|year|yr|hour|dia|jour|semana|anno)s?|hrs|mos|mois|meses|tage|monate"
_TIME = "times?|tiempo|temps|tempo|zeit|tid|tijd"
_LENGTH = "durat(?:ion)?|dur|dauer|duree|duracion|length|len|spell|period|interval|elapsed"
_FILLER = "to|2|until|till?|of|in|at|or|from|first|last|total|overall|free|observed|obs|log|ln|num|n"
_FOLLOW_UP = "follow(?:ed)?up|followed|lenfol|fup|fu|suivi|seguimiento|atrisk|[io]nstudy|observation|person"
_SURVIVAL = "surv(?:ival|ived)?|srv|os|[dprem]fs|dmfs|dss|[dp]fi|tt[edfpr]"
_EVENT = (
    "event|death|dead|died|dth|cens(?:or(?:ed|ing)?)?|relapsed?|recur(?:red|rence)?|progression|fail(?:ed|ure)?"
    "|exit|endpoint"
)
_LAST_SEEN = "last(?:known)?(?:contact|seen|visit|alive|news|known|obs(?:erved)?)"
_HISTORY = "since|prev|prior|past|last|before|hist|ago"
_DATE = "date|dt|day|time|on|at|of|or|study"

_FLAG_NAME = re.compile(
    r".*(?:event|death|dead|died|deceased|mortality|censor|relapse|recur|surviv|alive|vital|progress).*"
    rf"|(?:is|has)?(?:{_SURVIVAL}|cens|cnsr|delta|dth|fail(?:ed|ure)?|observed|arrest|rel|[de])(?:status|flag|ind)?\d?"
    r"|[a-z]{1,4}stat"
)
_STATUS_NAME = re.compile(r"stat(?:us)?\d?")
_NEUTRAL_NAME = re.compile(r"|y|target|label|class|outcome|response|flag|[vx]?\d+|column\d+of\d+")
# Under these names, 1 may mean that the event did not happen.
_REVERSIBLE_NAME = re.compile(r"cens|cnsr|surviv|alive")
_OPAQUE_NAME = re.compile(r"(?:[a-z]|var|col|column|feature|unnamed)?\d*|column\d+of\d+")
_FLAG_LABEL = re.compile(r"\d?(?:alive|living|dead|died|death|deceased|censor|event|relapse|recur).*|d")
_NO_EVENT_LABEL = re.compile(r"0|false|no?|none|c|\d?(?:alive|living|censor|surviv|noevent|norecur|not).*")


def name_of(y: Any) -> str | None:
    """That of a series, or of a frame's only column."""
    name = next(iter(y.columns), None) if hasattr(type(y), "columns") else getattr(y, "name", None)
    return name if isinstance(name, str) else None


class TargetName(IntEnum):
    """From the most like an event flag to the least."""

    FLAG, NEUTRAL, OTHER = range(3)


class ColumnName(Enum):
    """How plainly a column is named as a time of follow-up."""

    FOLLOW_UP = auto()  # futime, os_months, time_to_death
    TIME = auto()  # time, t
    DURATION = auto()  # duration, days, stime
    NAMESAKE = auto()  # edrel, beside the flag rel
    LAST_DATE = auto()  # last_contact, end_date
    OTHER_TIME = auto()  # time_in_hospital, or a month of the year
    OPAQUE = auto()  # x1, or a position
    OTHER = auto()


class Target(NamedTuple):
    """What its name and its labels say of a target.

    stem: its name less any "status", which its time may share, as "pgtime" does with "pgstat".
    censored: the numbers of the classes that may mean that no event was seen.
    is_plainly_a_flag: whether it is a FLAG by more than the name "status", which a loan's outcome has too.
    """

    kind: TargetName
    stem: str
    censored: list[int]
    is_plainly_a_flag: bool

    @classmethod
    def of(cls, name: str | None, labels: Sequence[object]) -> "Target":
        """`labels` are those of the classes, in the order of their numbers."""
        name = _squashed(name or "")
        words = [_squashed(str(label).removesuffix(".0")) for label in labels]
        censored = [number for number, word in enumerate(words) if _NO_EVENT_LABEL.fullmatch(word)]
        are_numbers, is_status = all(map(str.isdigit, words)), bool(_STATUS_NAME.fullmatch(name))
        has_flag_labels = any(map(_FLAG_LABEL.fullmatch, words))
        if has_flag_labels or _FLAG_NAME.fullmatch(name) or (is_status and (are_numbers or censored)):
            kind = TargetName.FLAG
        elif _NEUTRAL_NAME.fullmatch(name) and (are_numbers or censored):
            kind = TargetName.NEUTRAL
        else:
            kind = TargetName.OTHER
        is_reversible = _REVERSIBLE_NAME.search(name) and kind == TargetName.FLAG and not has_flag_labels
        if is_reversible or not (censored or are_numbers):
            censored = list(range(len(words)))
        is_plain = kind == TargetName.FLAG and (has_flag_labels or not is_status)
        # R's coding is 1 for censored and 2 for dead.
        return cls(kind, re.sub("^is|stat(us)?$|flag$", "", name), censored or [0], is_plain)


def _squashed(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _is_made_of(name: str, *required: str, optional: str = _FILLER) -> bool:
    """Whether it is a run of these words, with one of each of the `required` kinds, and perhaps a number."""
    any_words = f"(?:{'|'.join([*required, optional])})*"
    # A long name is a sentence, and could take the pattern long to refuse.
    return len(name) <= 50 and all(
        re.fullmatch(rf"{any_words}(?:{words}){any_words}\d?", name) for words in required
    )


def _is_on_the_calendar(name: str, variable: Variable) -> bool:
    """Whether it may be a month of the year, say, or a time of day."""
    if variable.kind == DURATION:
        return variable.span[1] <= 1
    limits = {"hour": 24, "day": 31, "week": 53, "month": 12, "year": np.inf}
    return variable.is_whole and any(
        name.endswith(unit) and variable.span[1] <= most for unit, most in limits.items()
    )


def _name_of_date(name: str) -> ColumnName:
    if _is_made_of(name, f"{_FOLLOW_UP}|cens(?:or(?:ed|ing)?)?", optional=f"{_DATE}|{_EVENT}|last|end"):
        return ColumnName.FOLLOW_UP
    is_last = _is_made_of(name, f"{_LAST_SEEN}|{_EVENT}|last|end|stop|out", optional=_DATE)
    return ColumnName.LAST_DATE if is_last else ColumnName.OTHER


def _beside_the_stem(name: str, target: Target) -> str | None:
    """What a name has before or after the target's, if it holds that."""
    if len(target.stem) < 3 or target.kind == TargetName.NEUTRAL or target.stem not in name:
        return None
    return name.replace(target.stem, "_", 1)


def hints_at_a_time(variable: Variable, target: Target) -> bool:
    """Whether it is named as a length of stay, or after the target but not as its history."""
    name = _squashed(variable.name)
    is_after_the_target = _beside_the_stem(name, target) and not re.search(_HISTORY, name)
    return bool(is_after_the_target or re.search("tenure|lifespan", name))


def column_name(variable: Variable, target: Target) -> ColumnName:
    name = _squashed(variable.name)
    rest = _beside_the_stem(name, target) or ""
    if not variable.is_date and (rest == "tt_" or re.fullmatch(f"tt(?:{_EVENT})", name)):
        return ColumnName.FOLLOW_UP
    by_words = _name_by_words(variable, target)
    # A letter or two may be short for a time, but these are for a number or a probability.
    is_namesake = re.fullmatch("[a-z]{1,2}_|_[a-z]{1,2}", rest) and not re.fullmatch(
        "_?(?:n[bor]?|pr?)_?", rest
    )
    is_unknown = by_words == ColumnName.OTHER and not variable.is_date
    return ColumnName.NAMESAKE if is_namesake and is_unknown else by_words


def _name_by_words(variable: Variable, target: Target) -> ColumnName:
    name, time = _squashed(variable.name), f"{_TIME}|{_UNIT}|{_LENGTH}"
    if variable.is_date:
        return _name_of_date(name)
    if not (variable.kind == DURATION or re.search(f"{time}|{_FOLLOW_UP}|{_SURVIVAL}|^t|stop|aval", name)):
        return ColumnName.OPAQUE if _OPAQUE_NAME.fullmatch(name) else ColumnName.OTHER
    # Bare hours are more often worked or studied than survived.
    if _is_on_the_calendar(name, variable) or (name == "hours" and target.kind != TargetName.FLAG):
        return ColumnName.OTHER_TIME

    ends = f"{_FOLLOW_UP}|{_SURVIVAL}|{_EVENT}|(?:to|until){_LAST_SEEN}"
    stem = re.escape(target.stem) if len(target.stem) > 1 and target.kind != TargetName.NEUTRAL else None
    if stem:
        ends += f"|(?:to|until){stem}"
    if _is_made_of(name, f"{time}|^t|t$", ends, optional=f"{_FILLER}|disease"):
        return ColumnName.FOLLOW_UP
    if _is_made_of(name, "follow(?:ed)?up|lenfol|survival|tte", optional=f"{_FILLER}|age|diseasefree"):
        return ColumnName.FOLLOW_UP
    if re.fullmatch(r"t\d?|t?stop|aval", name) or _is_made_of(name, _TIME, optional=f"{_FILLER}|{_UNIT}"):
        return ColumnName.TIME
    if stem and _is_made_of(name, time, stem):
        return ColumnName.TIME
    is_duration = _is_made_of(name, time) or _is_made_of(name, f"{_SURVIVAL}|fup?")
    # "stime" and "rtime" are such times in a table of survival data, and anything elsewhere.
    is_short = target.kind == TargetName.FLAG and re.fullmatch("[a-z]{1,2}time", name)
    if is_duration or is_short or re.fullmatch(f"t(?:{_UNIT})", name):
        return ColumnName.DURATION
    if variable.kind == DURATION:
        return ColumnName.DURATION if _OPAQUE_NAME.fullmatch(name) else ColumnName.OTHER_TIME
    has_time_word = re.search(r"time|days|weeks|months|years|duration", name)
    return ColumnName.OTHER_TIME if has_time_word else ColumnName.OTHER
