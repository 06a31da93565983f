import errno
import json
import os
import pickle
import signal
from contextlib import ExitStack

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import fastboot as fb
from fastboot import _kernels
from fastboot._checkpoints import store as _store
from fastboot._parallel.execution import Execution
from fastboot.exceptions import FastbootWarning
from fastboot.measures import CustomMeasure
from fastboot.resampling import Bootstrap
from tests.cluster.jobs import JOBS, Powers, networks, table
from tests.cluster.processes import COMMAND, STALLING, finish, output, posix_only, started, wait_until

SYMMETRY = ["symmetry", "--draws", 64, "--resamples", 40, "--json"]


def shard(job, directory, index, count, **keywords):
    with pytest.raises(fb.ShardFinished) as caught:
        job(checkpoint=fb.Checkpoint(directory, shard=(index, count)), **keywords)
    return caught.value


def contents(directory):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in directory.iterdir()}


@pytest.mark.parametrize("name", JOBS)
def test_three_shards_give_the_same_bits(name, expected, tmp_path):
    parts = [shard(JOBS[name], tmp_path, index, 3, n_threads=1 + index) for index in (2, 0, 1)]
    assert sum(part.n_in_shard for part in parts) == parts[0].n_resamples
    before = contents(tmp_path)
    assert JOBS[name](checkpoint=tmp_path) == expected(name)
    assert contents(tmp_path) == before


def test_each_resample_is_trained_once_however_the_shards_overlap(expected, tmp_path, trained):
    answer = expected("fit_networks")
    trained.clear()
    shard(networks, tmp_path, 1, 3)
    assert sorted(trained) == list(range(40, 80))
    part = shard(networks, tmp_path, 0, 2)
    assert (part.n_resamples, part.n_in_shard, part.n_done_before) == (120, 60, 20)
    assert pickle.loads(pickle.dumps(part)).to_dict() == part.to_dict()
    assert shard(networks, tmp_path, 0, 500).n_in_shard == 0
    assert networks(checkpoint=str(tmp_path)) == networks(checkpoint=tmp_path) == answer
    assert sorted(trained) == list(range(120))


@posix_only
def test_shards_at_once_share_a_new_directory(cli, tmp_path, trained):
    words = [*SYMMETRY, "--checkpoint", tmp_path / "new" / "work"]
    with ExitStack() as stack:
        shards = [stack.enter_context(started(*COMMAND, *words, "--shard", f"{i}/3")) for i in range(3)]
        for i, (status, out, err) in enumerate(map(finish, shards)):
            assert status == 0, err
            assert json.loads(out)["shard"] == i
    joined = cli(*words)
    assert not trained
    assert "600 of 600 resamples are in the checkpoint" in joined[2]
    assert joined[:2] == cli(*SYMMETRY)[:2]


@posix_only
def test_a_run_killed_with_sigkill_resumes_to_the_same_bits(expected, tmp_path, trained):
    work = tmp_path / "work"
    with started(*STALLING, tmp_path / "stalled", "library", work) as process:
        wait_until(lambda: any(work.glob("*.npz")), process)
        process.kill()
        assert finish(process)[0] == -signal.SIGKILL
    (work / ".0123.tmp").write_bytes(b"PK, cut short by the kill")
    resumed = networks(checkpoint=work)
    assert 90 <= len(trained) < 120
    assert resumed == expected("fit_networks")


@posix_only
@pytest.mark.parametrize(("number", "status", "word"), [(15, 143, "terminated"), (2, 130, "interrupted")])
def test_a_signal_ends_the_command_with_finished_work_kept(cli, tmp_path, trained, number, status, word):
    marker, words = tmp_path / "stalled", [*SYMMETRY, "--checkpoint", tmp_path / "work", "--threads", 1]
    with started(*STALLING, marker, *words, HOLD="1") as process:
        wait_until(marker.exists, process)
        assert not any(tmp_path.glob("work/*.npz"))
        process.send_signal(number)
        assert finish(process) == (status, "", f"fastboot-nn: {word}\n")
    resumed = cli(*words)
    assert len(trained) <= 600 - 26
    assert resumed[:2] == cli(*SYMMETRY)[:2]


@posix_only
def test_sigterm_still_ends_a_script_but_only_after_storing(expected, tmp_path, trained):
    marker, work = tmp_path / "stalled", tmp_path / "work"
    with started(*STALLING, marker, "library", work, HOLD="1") as process:
        wait_until(marker.exists, process)
        process.terminate()
        assert finish(process) == (-signal.SIGTERM, "", "")
    resumed = networks(checkpoint=work)
    assert len(trained) <= 120 - 26
    assert resumed == expected("fit_networks")
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def changed_cell():
    X, _ = table()
    X[17, 2] = np.nextafter(X[17, 2], 9)
    return X


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"X": changed_cell()}, r"other data: data\.inputs"),
        ({"y": np.roll(table()[1], 1)}, r"other data: data\.targets"),
        ({"groups": np.arange(80) // 2}, r"data\.groups is None there"),
        ({"sample_weight": np.linspace(1, 2, 80)}, r"other data: data\.sample_weight"),
        ({"rng": 3}, "seed is 0 there and 3 here"),
        ({"costs": {True: 3}}, r"other settings: costs"),
        ({"resampling": Bootstrap(8, stratify=True)}, r"resampling\.units"),
        ({"learner": fb.Learner(fb.Network(decay=2))}, r"network\.decay is 1\.0 there and 2\.0 here"),
        ({"learner": fb.Learner(trainer=fb.trainers.Backprop())}, "'Backprop' here"),
        (
            {"learner": fb.Learner(proportions={True: 0.5})},
            r"proportions is None there and \[0\.5, 0\.5\] here",
        ),
    ],
)
def test_another_run_is_refused_untouched_with_the_difference_named(tmp_path, trained, change, named):
    X, y = table()
    call = {"X": X, "y": y, "resampling": Bootstrap(8), "checkpoint": tmp_path}
    fb.fit_networks(**call)
    before = contents(tmp_path)
    with pytest.raises(ValueError, match=named):
        fb.fit_networks(**(call | change))
    assert contents(tmp_path) == before
    assert len(trained) == 8


def test_the_layout_of_the_table_in_memory_is_no_difference(tmp_path, trained):
    X, y = table()
    for same in (X, np.asfortranarray(X), X.tolist()):
        fb.fit_networks(same, y, resampling=Bootstrap(8), checkpoint=tmp_path)
    assert len(trained) == 8


def test_a_users_function_needs_a_key(tmp_path, trained):
    learner = fb.Learner(decision=CustomMeasure(lambda y, decided: np.mean(y == decided), needs="decisions"))

    def fit(key):
        checkpoint = fb.Checkpoint(tmp_path / "work", key=key)
        return fb.fit_networks(*table(30), learner, resampling=Bootstrap(3), checkpoint=checkpoint)

    with pytest.raises(ValueError, match=r"your own .*<lambda>.* key="):
        fit(None)
    assert not (tmp_path / "work").exists()
    np.testing.assert_array_equal(fit("v1").loss, fit("v1").loss)
    assert len(trained) == 3
    with pytest.raises(ValueError, match="key is 'v1' there and 'v2' here"):
        fit("v2")


@pytest.mark.parametrize("job", [fb.fit_networks, fb.assess, fb.tune])
def test_estimators_are_refused_before_any_work(tmp_path, trained, job):
    with pytest.raises(ValueError, match=r"LogisticRegression.*pickle"):
        job(*table(), LogisticRegression(), checkpoint=fb.Checkpoint(tmp_path / "work", key="v1"))
    assert not trained
    assert not (tmp_path / "work").exists()


def test_a_search_refuses_what_the_checkpoint_would(tmp_path):
    with pytest.raises(ValueError, match="your own Powers"):
        Execution(checkpoint=tmp_path).for_search().run(Powers(9, 2))


def test_a_search_is_done_whole_and_stores_nothing(tmp_path):
    search = Execution(checkpoint=fb.Checkpoint(tmp_path / "work", shard=(1, 3), key="k")).for_search()
    np.testing.assert_array_equal(search.run(Powers(9, 2))[0][0, "powers"], np.arange(9) ** 2)
    assert not (tmp_path / "work").exists()


@posix_only
@pytest.mark.skipif(_kernels.variant == "baseline", reason="needs two instruction sets")
def test_batches_from_two_instruction_sets_are_joined_and_said_to_be(cli, tmp_path, trained):
    words = [*SYMMETRY, "--checkpoint", tmp_path]
    output(*COMMAND, *words, "--shard", "0/2", FASTBOOT_VARIANT="baseline")
    status, out, err = cli(*words, "--json")
    assert (status, len(trained)) == (0, 300)
    assert json.loads(out)["instruction_sets"] == [_kernels.variant, "baseline"]
    assert f"different instruction sets ({_kernels.variant}, baseline)" in err


def test_a_truncated_batch_is_noticed_and_redone(expected, tmp_path, trained):
    shard(networks, tmp_path, 1, 4)
    mine = list(tmp_path.glob("*.npz"))
    networks(checkpoint=tmp_path)
    for path in mine:
        path.write_bytes(path.read_bytes()[:-1])
    answer = expected("fit_networks")
    trained.clear()
    with pytest.warns(FastbootWarning, match="truncated or damaged batch"):
        assert networks(checkpoint=tmp_path) == answer
    assert networks(checkpoint=tmp_path) == answer
    assert sorted(trained) == list(range(30, 60))


def test_a_full_disk_gives_a_clear_error_and_harms_no_file(cli, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    words = [*SYMMETRY, "--checkpoint", tmp_path]
    cli(*words, "--shard", "0/2")
    before = contents(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        status, out, err = cli(*words)
    assert (status, out) == (2, "")
    assert f"cannot write to checkpoint {tmp_path}: No space left on device" in err
    assert contents(tmp_path) == before
    assert cli(*words)[:2] == cli(*SYMMETRY)[:2]


def test_a_disk_without_hard_links_serves(expected, tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    shard(networks, tmp_path, 0, 2)
    assert networks(checkpoint=tmp_path) == expected("fit_networks")


def test_of_two_runs_that_race_for_a_directory_the_second_is_refused(tmp_path, monkeypatch):
    place = _store._place_if_absent

    def place_after_the_rival(*paths):
        monkeypatch.setattr(_store, "_place_if_absent", place)
        networks(checkpoint=tmp_path, rng=1)
        place(*paths)

    monkeypatch.setattr(_store, "_place_if_absent", place_after_the_rival)
    with pytest.raises(ValueError, match="seed is 1 there and 0 here"):
        networks(checkpoint=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"directory": 3}, "directory's path"),
        ({"directory": ""}, "directory's path"),
        ({"directory": "d", "shard": "0/3"}, "pair"),
        ({"directory": "d", "shard": (3, 3)}, "from 0 to 2"),
        ({"directory": "d", "shard": (-1, 3)}, "at least 0"),
        ({"directory": "d", "shard": (0, 0)}, "at least 1"),
        ({"directory": "d", "key": 1}, "key must be some text"),
    ],
)
def test_bad_checkpoints_are_refused(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fb.Checkpoint(**arguments)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--shard", "0/2"], "--shard needs --checkpoint"),
        (["--checkpoint", "d", "--shard", "1"], "must be I/N"),
        (["--checkpoint", "d", "--shard", "2/2"], "from 0 to 1"),
        (["--checkpoint", __file__], "is a file"),
        (["--workers", 2], "need --backend dask"),
        (["--backend", "dask", "--workers", 0], "--workers must be at least 1"),
        (["--backend", "dask", "--threads", 0], "--threads must be at least 1"),
    ],
)
def test_bad_flags_are_refused(cli, words, message):
    status, out, err = cli(*SYMMETRY, *words)
    assert (status, out) == (2, "")
    assert message in err
