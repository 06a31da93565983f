"""No input may give away the time or the event from which a survival outcome's scores were made."""

import numpy as np
import pandas as pd
import pytest

from fastboot._data import ScreeningOptions, screen
from fastboot._data.frames.columns import Columns
from fastboot._data.screening.frames import frame_variables
from fastboot._text import Serious
from tests.real_tables import table_path
from tests.screening.cases import normal

LEAK = "gives the outcome away"


def screened(X, time, event, **options):
    """The targets are log-rank scores: the event flag less the Nelson-Aalen cumulative hazard."""
    time, event = np.asarray(time, np.float64), np.asarray(event, np.int32)
    _, steps, counts = np.unique(time, return_inverse=True, return_counts=True)
    hazard = np.cumsum(np.bincount(steps, event == 1) / np.cumsum(counts[::-1])[::-1])
    options = ScreeningOptions(parts_of_target=[(time, False), (event, True)], **options)
    return screen(frame_variables(Columns(X), (), []), (event == 1) - hazard[steps], False, options)


def study(scale, n_causes=1, n_rows=1500):
    """Subjects enter over ten years, and the study closes two years later."""
    rng = np.random.default_rng(3)
    X, day = normal(rng, n_rows, 3), rng.integers(0, 3650, n_rows)
    lifetime = np.ceil(rng.exponential(scale * np.exp(-0.6 * X.x0)))
    time = np.minimum(lifetime, 4380 - day)
    entry = pd.Series(pd.Timestamp("2000-01-01") + pd.to_timedelta(day, "D"))
    X = X.assign(entry=entry, year=entry.dt.year, age=rng.integers(40, 80, n_rows))
    return X, time, (lifetime == time) * rng.integers(1, n_causes + 1, n_rows)


def exit_date(X, time):
    return X.entry + pd.to_timedelta(time, "D")


COPIES = {
    "the time": lambda X, time, event: time,
    "in years": lambda X, time, event: (time / 365.25).round(2),
    "in whole months": lambda X, time, event: time // 30,
    "in whole years": lambda X, time, event: time // 365,
    "as a duration": lambda X, time, event: pd.to_timedelta(time, "D"),
    "capped": lambda X, time, event: time.clip(max=1826),
    "the event": lambda X, time, event: event,
    "in words": lambda X, time, event: np.where(event, "dead", "alive"),
    "inverted": lambda X, time, event: event == 0,
    "one cause": lambda X, time, event: event == event.max(),
    "a cause of death": lambda X, time, event: np.where(event, np.where(X.x2 > 0, "heart", "cancer"), None),
    "a date of death": lambda X, time, event: exit_date(X, time).where(event > 0),
    "a date of exit": lambda X, time, event: exit_date(X, time),
    "an age at exit": lambda X, time, event: X.age + time / 365.25,
}


@pytest.mark.parametrize(("scale", "n_causes"), [(800, 1), (3000, 2), (30_000, 1)])
@pytest.mark.parametrize("copy", COPIES)
def test_a_copy_of_either_part_is_left_out(copy, scale, n_causes):
    X, time, event = study(scale, n_causes)
    found = screened(X.assign(c=COPIES[copy](X, time, event)), time, event)
    assert found.left_out == {"c": LEAK}
    assert isinstance(found.warnings[0], Serious)
    assert found.subjects is None


@pytest.mark.parametrize("scale", [800, 30_000, 1_000_000])
def test_an_entry_that_only_limits_the_follow_up_stays(scale):
    found = screened(*study(scale))
    assert not found.left_out
    assert not found.warnings


def test_keep_uses_a_copy_with_a_warning():
    X, time, event = study(3000)
    found = screened(X.assign(c=time), time, event, keep=["c"])
    assert not found.left_out
    assert "'c' all but gives the outcome away" in found.warnings[0]


@pytest.mark.parametrize(
    "name", ["actg320", "colon", "gbsg", "mgus2", "pbc", "rotterdam", "unemployment", "whas", "wilms"]
)
def test_public_tables_lose_both_parts_and_nothing_else(name):
    table = pd.read_csv(table_path(f"survival/{name}.csv.gz"))
    assert screened(table, table.time, table.event).left_out == {"time": LEAK, "event": LEAK}
    assert not screened(table.drop(columns=["time", "event"]), table.time, table.event).left_out
