"""Everything public has a whole docstring in NumPy's style, and the examples in them run."""

import dataclasses
import doctest
import importlib
import inspect
import re
from functools import cached_property

import pytest

import fastboot as fb

MODULES = [
    fb,
    importlib.import_module("fastboot.estimators"),
    *(value for name in fb.__all__ if inspect.ismodule(value := getattr(fb, name))),
]
WITH_EXAMPLES = (
    "tune assess compare fit fit_networks validate explain load optimal_proportions learning_curve permutation_test "
    "internal_external "
    "stability pareto_front symmetry read_table score scorecard write_report Learner Network Model Fits Checkpoint "
    "NetworkClassifier NetworkRegressor TunedClassifier TunedRegressor CustomMeasure CustomObjective"
)
ELSEWHERE = re.compile(r"\.md\b|the manual|(arguments|keywords|parameters) are (those of|as in|as for)", re.I)


def is_ours(thing):
    return (getattr(thing, "__module__", None) or "").startswith("fastboot")


def public():
    """{qualified name: object} of the functions and classes, and of the classes' own methods and properties."""
    found = {}
    for thing in (getattr(module, name) for module in MODULES for name in module.__all__):
        members = inspect.getmembers(thing) if inspect.isclass(thing) else []
        for name, one in [("", thing), *members]:
            one = (
                one.fget
                if isinstance(one, property)
                else one.func
                if isinstance(one, cached_property)
                else one
            )
            if not name.startswith("_") and (inspect.isroutine(one) or one is thing) and is_ours(one):
                found[f"{one.__module__}.{one.__qualname__}"] = one
    return found


PUBLIC = public()


def sections(thing):
    """{title: text}, with the opening under the title ""."""
    opening, *rest = re.split(r"^([A-Z][\w ]+)\n-{3,}\n", inspect.getdoc(thing) or "", flags=re.MULTILINE)
    return {"": opening, **dict(zip(rest[::2], rest[1::2], strict=True))}


def described(section):
    """The names that have a type, and a description under it."""
    heads = re.findall(r"^([*\w][*\w, ]*) : \S.*\n    \S", section, re.MULTILINE)
    return {name.lstrip("*") for head in heads for name in head.split(", ")}


def arguments(thing):
    if hasattr(thing, "_fields"):
        names = thing._fields
    elif dataclasses.is_dataclass(thing) and thing.__dataclass_params__.init:
        names = [field.name for field in dataclasses.fields(thing)]
    elif inspect.isclass(thing):
        makers = filter(is_ours, (thing.__init__, thing.__new__))
        names = [name for maker in makers for name in inspect.signature(maker).parameters if name != "cls"]
    else:
        names = list(inspect.signature(thing).parameters)
    return {name for name in names if name != "self" and not name.startswith("_")}


def is_property(thing):
    owner, _, member = thing.__qualname__.rpartition(".")
    own = vars(getattr(inspect.getmodule(thing), owner)).get(member) if owner else None
    return isinstance(own, property | cached_property)


@pytest.mark.parametrize("name", PUBLIC)
def test_docstring_is_whole(name):
    thing = PUBLIC[name]
    parts = sections(thing)
    # A dataclass without a docstring is given its signature as one.
    assert parts[""].partition("\n")[0].endswith((".", '."', "?")), "it must open with a sentence of one line"
    assert not ELSEWHERE.search(inspect.getdoc(thing))
    if inspect.isclass(thing):
        # A result is made by fastboot, and so lists its attributes in the place of arguments.
        if "Parameters" in parts or dataclasses.is_dataclass(thing) or "Attributes" not in parts:
            assert arguments(thing) <= described(parts.get("Parameters") or parts.get("Attributes", ""))
        assert described(parts.get("Parameters", "")) <= arguments(thing)
    elif not is_property(thing):
        assert described(parts.get("Parameters", "")) == arguments(thing)
        if inspect.signature(thing).return_annotation not in (None, "None"):
            assert "Returns" in parts or "Yields" in parts


def test_the_main_ones_have_examples():
    with_examples = {
        name.rpartition(".")[2] for name, thing in PUBLIC.items() if "Examples" in sections(thing)
    }
    assert set(WITH_EXAMPLES.split()) - with_examples == set()


@pytest.mark.parametrize("name", [name for name, thing in PUBLIC.items() if ">>>" in (thing.__doc__ or "")])
def test_example_runs(name, tmp_path, monkeypatch):
    import matplotlib.pyplot as plt

    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(
        PUBLIC[name].__doc__, {"__name__": "example"}, name, None, 0
    )
    failed, _ = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(
        example
    )
    plt.close("all")
    assert not failed
