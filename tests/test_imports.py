"""Imports are most of a short command's time, so each path loads only what it uses."""

import gc
import pkgutil
import subprocess
import sys

import pytest

import fastboot as fb
from fastboot import _choices
from fastboot._families.effort import EFFORTS
from fastboot._outcomes import OUTCOMES
from fastboot.cli import commands, flags, main
from fastboot.cli.commands.assess import _SCHEMES
from fastboot.cli.commands.symmetry import TRAINERS
from tests.surface import survey

COMMAND = (
    "from fastboot.cli import main\ntry: status = main()\nexcept SystemExit: status = 0\nassert not status"
)
DRAWING = {"matplotlib", "jinja2", "fastboot.plots", "fastboot.report"}
OTHER_JOBS = {"fastboot.experiments", "fastboot.deployment", "fastboot.structure", "fastboot._export"}
SLOW_SCIPY = {"scipy.stats", "scipy.optimize"}


def loaded(code, *words):
    """The modules that a fresh interpreter has after the code."""
    program = [sys.executable, "-c", f"import sys\n{code}\nprint('\\n', *sys.modules)", *map(str, words)]
    return set(
        subprocess.run(program, capture_output=True, text=True, check=True).stdout.splitlines()[-1].split()
    )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A model, and new rows for it."""
    folder, table = tmp_path_factory.mktemp("imports"), fb.tables.example_table(400)
    fb.fit(table.X[:200], table.y[:200]).save(folder / "model.npz")
    fb.tables.write_csv(table.X.assign(y=table.y)[200:], folder / "new.csv")
    return folder / "model.npz", folder / "new.csv"


def test_importing_the_package_loads_none_of_it():
    modules = loaded("import fastboot")
    assert {name for name in modules if name.startswith(("fastboot.", "numpy"))} == {"fastboot._version"}


@pytest.mark.parametrize("words", ["--help", "--version", "tune --help", "tune --effort none"])
def test_help_and_usage_errors_need_no_numpy(words):
    assert "numpy" not in loaded(COMMAND, *words.split())


def test_a_loaded_model_predicts_without_the_other_jobs(files):
    code = "import fastboot as fb; model = fb.load(sys.argv[1]); model.predict([[None] * len(model.columns)])"
    jobs = {f"fastboot.{name}" for name in ("tuning", "validation", "explanation", "assessment", "tables")}
    assert not loaded(code, files[0]) & {"scipy", *jobs, *DRAWING, *OTHER_JOBS}


def test_the_predict_command_loads_no_other(files):
    others = {"fastboot.cli.commands.tune", "fastboot.tuning", "fastboot.validation"}
    assert not loaded(COMMAND, "predict", *files) & {"scipy", *others, *DRAWING, *OTHER_JOBS}


def test_only_a_saved_result_is_drawn_and_never_with_pyplot(files, tmp_path):
    words = "validate", *files, "--target", "y"
    assert not loaded(COMMAND, *words) & {*DRAWING, *OTHER_JOBS, *SLOW_SCIPY}
    modules = loaded(COMMAND, *words, "--out", tmp_path)
    assert modules >= DRAWING
    assert not modules & {"matplotlib.pyplot", *OTHER_JOBS, *SLOW_SCIPY}


def test_tune_writes_its_report_without_scipy(tmp_path):
    assert "scipy" not in loaded(COMMAND, "tune", "--example", "--effort", "quick", "--out", tmp_path)


@pytest.mark.parametrize("argv", [["info"], None])
def test_a_command_run_from_python_leaves_the_garbage_collector_alone(argv, monkeypatch):
    before = gc.get_threshold()
    monkeypatch.setattr(sys, "argv", ["program", "info"])
    assert main(argv) == 0
    assert gc.get_threshold() == before


def test_the_flags_offer_what_the_commands_have():
    declared, written = (
        [module.name for module in pkgutil.iter_modules(package.__path__) if module.name[0] != "_"]
        for package in (flags, commands)
    )
    assert declared == written
    assert list(_choices.TASKS) == ["auto", *OUTCOMES]
    assert list(_choices.EFFORT_NAMES) == list(EFFORTS)
    assert list(_choices.SYMMETRY_TRAINERS) == list(TRAINERS)
    schemes = {flag.split()[-1] for flag in survey.flags() if flag.startswith("assess --scheme ")}
    assert schemes == set(_SCHEMES)
