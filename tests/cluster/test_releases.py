"""The checkpoints that each release wrote are resumed, and nothing in them is lost or touched."""

import dataclasses
import json
import shutil
import warnings
from itertools import product

import numpy as np
import pytest

import fastboot as fb
from fastboot._checkpoints.batch_files import BatchName
from fastboot._primitives import instruction_set
from fastboot._training import Training
from fastboot.exceptions import FastbootWarning
from fastboot.measures import CustomMeasure
from fastboot.resampling import Bootstrap
from fastboot.tuning import _tune
from fastboot.tuning._classes import mixes as _mixes
from tests.cluster import stored
from tests.cluster.test_checkpoints import contents

OLD = "0.1.0"
each_release = pytest.mark.parametrize("release", stored.RELEASES)
# In 0.1.0 the default of `tune` was one plain network, whose fits are no longer asked for.
each_stored_call = pytest.mark.parametrize(
    ("release", "name"), [pair for pair in product(stored.RELEASES, stored.CALLS) if pair != (OLD, "tune")]
)


@pytest.fixture
def new_fits(monkeypatch):
    """The (part, resample) of each fit made from now on, but for `tune`'s search, which is never stored."""
    made, fit = [], Training.fit

    def counting_fit(self, span, flag):
        if self.label not in ("search", "mixes"):
            made.extend((part, number) for part in span.parts for number in span.numbers)
        return fit(self, span, flag)

    monkeypatch.setattr(Training, "fit", counting_fit)
    return made


def copy(release, name, tmp_path):
    manifest = json.loads((stored.FOLDER / release / name / "fastboot-checkpoint.json").read_text())
    if name == "tune" and release != OLD and manifest["instruction_set"] != instruction_set:
        pytest.skip("on another instruction set, a blend's search may choose other settings")
    return shutil.copytree(stored.FOLDER / release / name, tmp_path / "work")


def resume(name, directory, shard=None, **changes):
    """Return the result, its numbers and the notices about the checkpoint."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        checkpoint = fb.Checkpoint(directory, shard=shard, key=stored.KEY)
        result, numbers = stored.CALLS[name](**{"checkpoint": checkpoint, **changes})
    return result, numbers, " ".join(str(one.message) for one in caught if one.category is FastbootWarning)


def drop_last_batches(directory):
    """As if the run had been killed: each job loses its last file. Return how many fits were in those."""
    names = sorted(filter(None, (BatchName.parse(path.name) for path in directory.iterdir())))
    n_fits = 0
    for name in {name.job: name for name in names}.values():
        with np.load(directory / str(name)) as file:
            n_fits += len(file["resamples"]) * max(1, sum(key.endswith(".status") for key in file))
        (directory / str(name)).unlink()
    return n_fits


def arrays_in(paths):
    """The bytes of each fit's arrays of floats in these batches, whose sizes depend on the clock."""
    found = set()
    for path in paths:
        with np.load(path) as file:
            found |= {row.tobytes() for array in file.values() if array.dtype.kind == "f" for row in array}
    return found


@each_stored_call
def test_a_finished_checkpoint_gives_its_result_with_no_training(
    release, name, tmp_path, new_fits, monkeypatch
):
    directory = copy(release, name, tmp_path)
    before = contents(directory)
    result, numbers, notices = resume(name, directory)
    if name.startswith("tune") and release in ("0.1.0", "0.2.0"):
        # These releases did not recalibrate, which moves rows across the candidates' thresholds.
        monkeypatch.setattr(_tune, "recalibrate", lambda request, cv, models, execution: models)
        numbers = resume(name, directory)[1]
    assert new_fits == []
    assert contents(directory) == before
    # The fits are the same bits, but may be scored on another instruction set.
    np.testing.assert_allclose(numbers, stored.numbers(release, name), rtol=1e-5)
    assert result.releases == tuple(sorted({release, fb.__version__}))
    assert ("different releases" in notices) == (release != fb.__version__)
    assert "untouched" not in notices


@each_stored_call
def test_an_unfinished_checkpoint_trains_only_what_is_missing_and_keeps_it(release, name, tmp_path, new_fits):
    directory = copy(release, name, tmp_path)
    n_missing = drop_last_batches(directory)
    before = contents(directory)
    _, numbers, _ = resume(name, directory)
    assert len(new_fits) == n_missing
    assert contents(directory).items() > before.items()
    assert resume(name, directory)[1] == pytest.approx(numbers, rel=0, abs=0, nan_ok=True)
    assert len(new_fits) == n_missing


def test_shards_finish_an_old_checkpoint(tmp_path, new_fits):
    directory = copy(OLD, "bootstrap", tmp_path)
    drop_last_batches(directory)
    for index, n_done in enumerate([2, 1, 0]):
        with pytest.raises(fb.ShardFinished) as caught:
            resume("bootstrap", directory, shard=(index, 3))
        assert (caught.value.n_in_shard, caught.value.n_done_before) == (2, n_done)
    resume("bootstrap", directory)
    assert sorted(new_fits) == [(0, 3), (0, 4), (0, 5)]


def test_an_old_run_of_tunes_old_default_is_left_whole_beside_the_new(tmp_path):
    directory = copy(OLD, "tune", tmp_path)
    before, (_, numbers, notices) = contents(directory), resume("tune", directory)
    assert "left untouched" in notices
    assert contents(directory).items() > before.items()
    assert numbers == resume("tune", directory, checkpoint=None)[1]


def test_a_blend_from_before_the_trees_trains_only_them(tmp_path, new_fits):
    directory = copy("0.2.0", "tune", tmp_path)
    before, (_, numbers, _) = contents(directory), resume("tune", directory, models="auto")
    n_resumed = len(new_fits)
    assert contents(directory).items() > before.items()
    new_fits.clear()
    fresh = resume("tune", tmp_path / "fresh", models="auto")[1]
    assert 0 < n_resumed < len(new_fits) / 4
    added = arrays_in(path for path in directory.glob("*.npz") if path.name not in before)
    assert set() < added <= arrays_in((tmp_path / "fresh").glob("*.npz"))
    # That release's networks are rounded in another way, which may move a row across a candidate's threshold.
    assert numbers == pytest.approx(fresh, abs=0.015)


def test_when_tunes_default_changes_the_fits_still_asked_for_are_used(tmp_path, new_fits, monkeypatch):
    directory = copy(OLD, "tune_fixed", tmp_path)
    before, (old, _, _) = contents(directory), resume("tune_fixed", directory)
    monkeypatch.setattr(_mixes, "_SWEEP", (0.05, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 0.9))
    new, _, notices = resume("tune_fixed", directory)
    assert sorted(number for _, number in new_fits) == list(range(6))
    assert f"fastboot {OLD} with other settings" in notices
    assert "still asked for are used, and the rest are left untouched" in notices
    assert contents(directory).items() > before.items()
    was, now = ({one.name: one.estimate for one in result.candidates} for result in (old, new))
    assert now.keys() - was.keys() == {"85% ill"}
    assert all(now[name] == was[name] for name in now.keys() & was.keys())


def test_learners_are_found_by_their_settings_and_not_their_places(tmp_path, new_fits):
    directory = copy(OLD, "compare", tmp_path)
    added = fb.Learner(fb.Network((3,)))
    learners = {"pruned": stored.LEARNERS["pruned"], "added": added, "default": None}
    _, numbers, notices = resume("compare", directory, learners=learners)
    assert sorted(new_fits) == [(1, 0), (1, 0), (1, 1), (1, 2), (1, 3)]
    assert "the 10 that are still asked for" in notices
    old = dict(zip(stored.LEARNERS, np.reshape(stored.numbers(OLD, "compare"), (-1, 2)), strict=True))
    alone = resume("compare", directory, learners={"default": added, "other": None}, checkpoint=None)[1][:2]
    np.testing.assert_allclose(numbers, [*old["pruned"], *alone, *old["default"]], rtol=1e-5)


def test_learners_that_differ_only_in_their_code_are_never_mixed_up(tmp_path, new_fits, monkeypatch):
    def learner(miss):
        measure = CustomMeasure(
            lambda y, decided: -np.mean((y != decided) * (1 + miss * y)), needs="decisions"
        )
        return fb.Learner(stored.SMALL, decision=measure)

    def costs(learners, **keywords):
        return resume("compare", tmp_path, learners=learners, **keywords)[1][::2]

    learners = {"default": learner(0), "careful": learner(20)}
    fresh = costs(learners, checkpoint=None)
    assert fresh[0] != fresh[1]
    assert costs(learners) == costs(learners) == fresh
    monkeypatch.setattr("fastboot._checkpoints.manifest.__version__", "9.0")
    new_fits.clear()
    assert costs(learners) == fresh
    assert new_fits == []
    assert costs({"default": learners["careful"], "other": None})[0] == fresh[1]


def test_a_warm_start_does_not_stand_in_for_a_fresh_one(tmp_path, new_fits):
    X, y, _ = stored.table()
    learner = fb.Learner(fb.Network(2), fb.trainers.LBFGS(tol=3e-5), decision="uncorrected")
    checkpoint = fb.Checkpoint(copy(OLD, "tune_fixed", tmp_path), key=stored.KEY)
    keywords = {"costs": {"ill": 3}, "resampling": Bootstrap(6, stratify=True), "checkpoint": checkpoint}
    for proportions, n_new in ((None, 0), ({"ill": 0.5}, 6)):
        with pytest.warns(FastbootWarning):
            fb.fit_networks(X, y, dataclasses.replace(learner, proportions=proportions), **keywords)
        assert len(new_fits) == n_new


@pytest.mark.parametrize("n_resamples", [4, 9])
def test_another_number_of_resamples_uses_those_that_there_are(tmp_path, new_fits, n_resamples):
    directory = copy(OLD, "bootstrap", tmp_path)
    with pytest.warns(FastbootWarning) as caught:
        fits, _ = stored.fit_networks(
            Bootstrap(n_resamples),
            sample_weight="weight",
            checkpoint=fb.Checkpoint(directory, key=stored.KEY),
        )
    assert f"n_resamples is 6 there and {n_resamples} here" in str(caught[0].message)
    assert sorted(number for _, number in new_fits) == list(range(6, n_resamples))
    assert fits.loss[:6].tolist() == stored.numbers(OLD, "bootstrap")[: min(6, n_resamples)]


@pytest.mark.parametrize("change", [{"costs": {"ill": 4}}, {"resampling": Bootstrap(4, stratify=True)}])
def test_fits_of_other_settings_are_never_used_and_do_not_spoil_the_directory(tmp_path, new_fits, change):
    directory = copy(OLD, "compare", tmp_path)
    learners = {"default": None, "mix": stored.LEARNERS["mix"]}
    resume("compare", directory, learners=learners, **change)
    # The fit to all rows does not depend on the scheme.
    assert len(new_fits) == 2 * (4 + ("costs" in change))
    new_fits.clear()
    np.testing.assert_allclose(resume("compare", directory)[1], stored.numbers(OLD, "compare"), rtol=1e-5)
    assert new_fits == []


@each_release
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"rng": 8}, "seed is 7 there and 8 here"),
        ({"target": "grade"}, r"other data.*data\.classes"),
        ({"groups": "patient"}, r"other data: data\.groups"),
        ({"sample_weight": None}, r"other data: data\.sample_weight"),
    ],
)
def test_other_data_or_another_seed_is_refused(release, tmp_path, new_fits, change, named):
    directory = copy(release, "bootstrap", tmp_path)
    before = contents(directory)
    with pytest.raises(ValueError, match=named):
        resume("bootstrap", directory, **change)
    assert (contents(directory), new_fits) == (before, [])


def test_another_key_is_refused(tmp_path):
    with pytest.raises(ValueError, match="key is 'stored' there and 'new' here"):
        stored.compare(checkpoint=fb.Checkpoint(copy(OLD, "compare", tmp_path), key="new"))


def test_a_later_release_resumes_a_directory_that_two_have_written(tmp_path, new_fits, monkeypatch):
    directory = copy(OLD, "bootstrap", tmp_path)
    drop_last_batches(directory)
    _, numbers, _ = resume("bootstrap", directory)
    new_fits.clear()
    for module in ("_checkpoints.manifest", "_parallel.execution"):
        monkeypatch.setattr(f"fastboot.{module}.__version__", "9.0")
    fits, later, _ = resume("bootstrap", directory)
    assert (later, new_fits, fits.releases) == (numbers, [], (OLD, fb.__version__, "9.0"))


def test_the_command_says_that_releases_were_joined(cli, tmp_path, monkeypatch):
    words = ["symmetry", "--bits", 4, "--draws", 8, "--resamples", 4, "--json", "--checkpoint", tmp_path]
    with monkeypatch.context() as patch:
        patch.setattr("fastboot._checkpoints.manifest.__version__", "0.1.9")
        cli(*words, "--shard", "0/2")
    status, out, err = cli(*words)
    assert (status, json.loads(out)["releases"]) == (0, ["0.1.9", fb.__version__])
    assert (
        f"warning: this result joins work from different releases of fastboot (0.1.9, {fb.__version__})"
        in err
    )


def test_a_manifest_names_nothing_private(tmp_path):
    resume("compare", tmp_path)
    jobs = json.loads((tmp_path / "fastboot-checkpoint.json").read_text())["description"]["jobs"]
    entries = {
        (path, value)
        for job in jobs
        for part in job
        for path, value in part.items()
        if isinstance(value, str)
    }
    public = {
        name
        for module in (fb, fb.trainers, fb.objectives, fb.measures, fb.structure)
        for name in module.__all__
    }
    assert {value for _, value in entries if value[0].isupper()} <= public
    assert not [path for job in jobs for part in job for path in part if "._" in f".{path}"]
