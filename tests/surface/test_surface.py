"""Whatever a release made public is still there. The records are never edited: they stand for users' programs."""

import json

import pytest

from tests.surface import survey

RECORDS = sorted(survey.FOLDER.glob("*.json"))
assert RECORDS
each_release = pytest.mark.parametrize(
    "record", [json.loads(path.read_text()) for path in RECORDS], ids=[path.stem for path in RECORDS]
)


def takes_every_call(old, new):
    """Whether parameters `new` accept all that `old` did."""
    now = {name: (place, kind, optional) for place, (name, kind, optional) in enumerate(new)}
    for place, (name, kind, optional) in enumerate(old):
        if name not in now:
            return False
        new_place, new_kind, new_optional = now.pop(name)
        same_way = new_kind == kind and (new_place == place or kind in ("KEYWORD_ONLY", "VAR_KEYWORD"))
        freer = (kind, new_kind) == ("KEYWORD_ONLY", "POSITIONAL_OR_KEYWORD")
        if not (same_way or freer) or (optional and not new_optional):
            return False
    return all(optional or kind.startswith("VAR_") for _, kind, optional in now.values())


@each_release
def test_names_stay_and_take_the_same_calls(record):
    now = survey.names()
    assert [name for name, _ in record["names"] if name not in now] == []
    assert [name for name, old in record["names"] if old and not takes_every_call(old, now[name] or [])] == []


@each_release
def test_flags_stay(record):
    assert set(record["flags"]) - set(survey.flags()) == set()


@each_release
def test_json_keys_stay(record):
    assert set(record["keys"]) - set(survey.keys()) == set()


@pytest.mark.parametrize(
    ("new", "kept"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a, b=5, d=3, *, e=4, c=2: 0, True),
        (lambda a, b=1, c=2: 0, True),
        (lambda a, d=3, b=1, *, c=2: 0, False),
        (lambda a, b, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, b=1, *, d=2: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
    ],
)
def test_the_guard_tells_an_addition_from_a_break(new, kept):
    old = survey.parameters(lambda a, b=1, *, c=2: 0)
    assert takes_every_call(old, survey.parameters(new)) == kept
