"""SPSS, Stata and SAS store a date or a time as a number, which only its display format gives away.

pyreadstat converts just the commonest formats, and fails on a date past the year 9999.
"""

import re

import numpy as np

from fastboot._arrays import Doubles

_SPSS_ZERO, _SAS_ZERO = np.datetime64("1582-10-14", "us"), np.datetime64("1960-01-01", "us")
_SECOND, _DAY = 10**6, 86_400 * 10**6
_FIRST, _LAST = np.datetime64("0001-01-01", "us"), np.datetime64("9999-12-31", "us")
_ISO = "(E|B|IS)8601"
_SAS_DATES = (
    rf"DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]|JULIAN|{_ISO}DA|NLDATE\D*"
    "|EURDF(DD|DE|MY|WDX|WKX)|MINGUO|NENGO|YEAR|QTRR?|MONTH|MONNAME|WEEK[UVW]|WEEKDAY|DOWNAME|DAY|JULDAY"
)
_SAS_INSTANTS = (
    rf"DATETIME|(DATE|MDY)AMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|{_ISO}(D[NTXZ]|LX)|NLDATM\D*|EURDFDT"
)
_SAS_TIMES = rf"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|{_ISO}(T[MXZ]|LZ)|NLTIM\D*"
# Each package's formats, with the instant that they count from (None for a time) and their unit in microseconds.
_FORMATS: dict[str, list[tuple[str, np.datetime64 | None, int]]] = {
    "SPSS": [
        ("[AEJS]?DATE|QYR|MOYR|WKYR|DATETIME|YMDHMS", _SPSS_ZERO, _SECOND),
        ("[DM]?TIME", None, _SECOND),
    ],
    "SAS": [(_SAS_DATES, _SAS_ZERO, _DAY), (_SAS_INSTANTS, _SAS_ZERO, _SECOND), (_SAS_TIMES, None, _SECOND)],
    "Stata": [
        ("%-?t[cC][HhMmSsAaPp:._!]+", None, 1000),
        ("%-?t[cC].*", _SAS_ZERO, 1000),
        ("%-?t?d.*", _SAS_ZERO, _DAY),
    ],
}
_STATA_PERIOD = re.compile("%-?t([wmqh]).*")
_MONTHS = {"m": 1, "q": 3, "h": 6}
_WEEKS = 52  # in each of Stata's years


def _dates(offsets: Doubles, zero: np.datetime64) -> list[str]:
    least, most = ((end - zero).astype(np.float64) for end in (_FIRST, _LAST))
    # A double holds seconds since 1582 to a few microseconds only.
    dates = zero + (offsets.clip(least, most) / 1000).round().astype("timedelta64[ms]")
    texts = (text.replace("T", " ") for text in dates.astype(str))
    return [text.removesuffix(".000").removesuffix(" 00:00:00") for text in texts]


def _times(offsets: Doubles) -> list[str]:
    """Within one day they may be times of day, and are written so."""
    import pandas as pd

    days = "0 days " if ((offsets >= 0) & (offsets < _DAY)).all() else ""
    return [str(span).removeprefix(days) for span in pd.to_timedelta(offsets.round(), unit="us")]


def _period_starts(counts: Doubles, period: str) -> Doubles:
    whole = np.floor(counts.clip(-(10**6), 10**6)).astype(np.int64)
    months, days = (
        (whole // _WEEKS * 12, whole % _WEEKS * 7) if period == "w" else (whole * _MONTHS[period], 0)
    )
    starts = (np.datetime64("1960-01") + months).astype("datetime64[D]") + days
    return (starts - _SAS_ZERO.astype("datetime64[D]")).astype(np.float64)


def format_name(style: str) -> str:
    """Of SPSS or SAS, without its width and decimals."""
    return style.upper().rstrip("0123456789.")


def is_time_format(package: str, style: str) -> bool:
    return time_words(package, style, np.empty(0)) is not None


def time_words(package: str, style: str, values: Doubles) -> list[str] | None:
    """Write `values`, none of them NaN, as a CSV file would, if the format `style` is one of dates or times."""
    if package == "Stata" and (period := _STATA_PERIOD.fullmatch(style)):
        return _dates(_period_starts(values, period[1]) * _DAY, _SAS_ZERO)
    name = style if package == "Stata" else format_name(style)
    for pattern, zero, unit in _FORMATS[package]:
        if re.fullmatch(pattern, name):
            # Stata and SAS may also show just the clock of a whole date.
            is_years_long = len(values) and np.abs(values).min() * unit > 3650 * _DAY
            if zero is None and package != "SPSS" and is_years_long:
                zero = _SAS_ZERO
            return _times(values * unit) if zero is None else _dates(values * unit, zero)
    return None
