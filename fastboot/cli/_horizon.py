"""Flags whose value is a time of follow-up: a number, a duration or a date."""

import datetime
import math
import re
from contextlib import suppress

from fastboot._model import Model
from fastboot.exceptions import InputError
from fastboot.tables import DAYS, Table, time_unit

Time = float | datetime.datetime

# "m" is left out, as it may be months or minutes.
_DAYS_IN = {
    **dict.fromkeys(("s", "sec", "second"), 1 / 86_400),
    **dict.fromkeys(("min", "minute"), 1 / 1440),
    **dict.fromkeys(("h", "hr", "hour"), 1 / 24),
    **dict.fromkeys(("d", "day"), 1),
    **dict.fromkeys(("w", "wk", "week"), 7),
    **dict.fromkeys(("mo", "month"), 365.25 / 12),
    **dict.fromkeys(("y", "yr", "year"), 365.25),
}
_DURATION = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*([^\W\d]+)\s*")


def _days_in(unit: str) -> float | None:
    return _DAYS_IN.get(unit.casefold()) or _DAYS_IN.get(unit.casefold().removesuffix("s"))


def _parse_time(flag: str, text: str, unit: str, are_dates: bool) -> Time:
    """`unit` is that of the times, or "" for plain numbers. They `are_dates` if no start made lengths of them."""
    with suppress(ValueError):
        if math.isfinite(number := float(text)) and not (are_dates and re.fullmatch(r"\d{8}", text)):
            return number
    if (found := _DURATION.fullmatch(text)) and unit and time_unit(found[2]) == time_unit(unit):
        return float(found[1])
    if found and (days := _days_in(found[2])):
        if not (days_in_unit := _days_in(unit)):
            raise InputError(
                f"{flag} {text} is a duration, but the times are numbers in a unit that is not known; give a plain "
                "number in that unit"
            )
        return float(found[1]) * days / days_in_unit
    try:
        date = datetime.datetime.fromisoformat(text)
    except ValueError:
        raise InputError(
            f"{flag} must be a number, a duration such as 90d, 6mo or 5y, or a date as YYYY-MM-DD, got {text!r}"
        ) from None
    if not are_dates:
        raise InputError(
            f"{flag} {text} is a date, but each row's time counts from its own start; give a length of time"
        )
    return date.astimezone(datetime.UTC).replace(tzinfo=None) if date.tzinfo else date


def table_horizon(text: str | None, table: Table) -> Time | None:
    """The value of `--horizon`, for a table that was just read."""
    if text is None:
        return None
    if table.event_column is None:
        raise InputError("--horizon needs --event, the column that says whether each row had the event")
    return _parse_time("--horizon", text, table._target_spelling.unit, table.y["time"].dtype.kind == "M")


def model_time(flag: str, text: str, model: Model) -> float:
    """In the model's own unit. One that was made in Python knows it only if its times were durations or dates."""
    if model.horizon is None:
        raise InputError(
            f"{flag} is for a time to an event, but this model predicts {model._rule.outcome.words.noun}"
        )
    outcome, coding = model._survival(flag), model._coding
    unit = DAYS if outcome.in_days else coding.target_spelling.unit
    time = _parse_time(flag, text, unit, outcome.origin is not None)
    return float(outcome.within_follow_up(flag, [time])[0])
