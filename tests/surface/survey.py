"""The public surface as plain data. At a release, `python -m tests.surface.survey` records it as <release>.json."""

import argparse
import contextlib
import dataclasses
import importlib
import inspect
import io
import json
import tempfile
import warnings
from pathlib import Path

import fastboot as fb
from fastboot.cli import _main, main

FOLDER = Path(__file__).parent
PROTOCOLS = ("__call__", "__getitem__", "__iter__", "__len__")
QUICK = ["--hidden", "2", "--decay", "1", "--resamples", "8"]


def parameters(function):
    """[name, kind, whether it may be left out] for each. A default's value may improve, so it is not held."""
    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:
        return None
    return [[one.name, one.kind.name, one.default is not one.empty] for one in found if one.name != "self"]


def members(cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("fastboot")]
    found = {name for base in ours for name in [*vars(base), *vars(base).get("__annotations__", ())]}
    return sorted(name for name in found if name[0] != "_" or name in PROTOCOLS)


def is_made_by_users(cls):
    """A result is made by the package and prints itself: its fields are public, but its constructor is not."""
    is_result = dataclasses.is_dataclass(cls) and not cls.__dataclass_params__.repr
    return not is_result or issubclass(cls, fb.measures.Measure) or hasattr(cls, "get_params")


def names():
    """{dotted name: its parameters, or None}."""
    modules = [fb, importlib.import_module("fastboot.estimators")]
    modules += [value for name in fb.__all__ if inspect.ismodule(value := getattr(fb, name))]
    found = {}
    for module in modules:
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if not inspect.isclass(value):
                found[path] = parameters(value) if callable(value) else None
                continue
            found[path] = parameters(value) if is_made_by_users(value) else None
            for member in members(value):
                method = getattr(value, member, None)
                is_method = inspect.isfunction(method) or inspect.ismethod(method)
                found[f"{path}.{member}"] = parameters(method) if is_method else None
    return found


def flags():
    """Each command's flags and positional arguments, and each word that a flag with choices takes."""
    [commands] = (one for one in _main._parser()._actions if isinstance(one, argparse._SubParsersAction))
    return sorted(
        f"{command} {flag} {word}".strip()
        for command, parser in commands.choices.items()
        for action in parser._actions
        for flag in action.option_strings or [action.metavar]
        for word in ["", *(action.choices or ())]
    )


def paths(path, value):
    yield path
    # Which statuses occur depends on the fits.
    if isinstance(value, dict) and not path.endswith(".status"):
        for key, item in value.items():
            yield from paths(f"{path}.{key}", item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from (paths(f"{path}[]", item) if isinstance(item, dict) else ())


def printed(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        assert main([*map(str, words), "--json"]) == 0, err.getvalue()
    return json.loads(out.getvalue())


def keys():
    """The paths to every key that a command prints or a result's `to_dict` gives."""
    table = fb.tables.example_table(200)
    X, y, few = table.X, table.y, fb.resampling.Bootstrap(8)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        file = Path(folder, "rows.csv")
        fb.tables.write_csv(X.assign(y=y), file)
        symmetry = ["symmetry", "--bits", 4, "--resamples", 4]
        versus = fb.compare(X, y, {"a": None, "b": None}, ["auc"], resampling=few)
        contents = {
            "tune": printed("tune", file, "--target", "y", "--cost", "default=5", *QUICK, "--out", folder),
            "predict": printed("predict", folder, file),
            "assess": printed("assess", file, "--target", "y", *QUICK),
            "learning-curve": printed("learning-curve", file, "--target", "y", "--repeats", 1),
            "permutation-test": printed("permutation-test", file, "--target", "y", "--permutations", 3),
            "symmetry": printed(*symmetry),
            "shard": printed(*symmetry, "--checkpoint", Path(folder, "work"), "--shard", "0/2"),
            "proportions": printed("proportions", "--counts", "56,8", "--size", 40),
            "info": printed("info"),
            "Comparison": versus.to_dict(),
            "Instability": versus["a"].instability.to_dict(),
            "OptimalDraws": fb.theory.optimal_draws([56, 8], 64).to_dict(),
            "ParetoFront": fb.experiments.pareto_front(X, y, population_size=4, max_iter=1).to_dict(),
            "Sizes": fb.structure.sizes(fb.fit(X, y)).to_dict(),
        }
    return sorted({path for name, content in contents.items() for path in paths(name, content)})


if __name__ == "__main__":
    entries = {"names": list(names().items()), "flags": flags(), "keys": keys()}
    parts = (f'"{kind}": [\n' + ",\n".join(map(json.dumps, lines)) + "\n]" for kind, lines in entries.items())
    with (FOLDER / f"{fb.__version__}.json").open("x") as file:
        file.write("{\n" + ",\n".join(parts) + "\n}\n")
