from bench.jobs import clock  # isort: skip

import argparse
import compileall
import tempfile
import warnings
from pathlib import Path

import pandas as pd
from cpuinfo import get_cpu_info

import bench.jobs
import fastboot as fb
from bench.jobs.case import Case, simulated
from bench.jobs.catalogue import jobs
from fastboot import _primitives

# The model that scores new rows is trained on a short table, whatever their number.
SHORT, LONG = 3000, 200_000
# Less than this is the allocator's noise.
LEAST_MEGABYTES = 10


def case_of(options, n_rows, width=1):
    if options.file is None:
        trained_on, rows = simulated(SHORT, width, seed=200), simulated(n_rows, width)
    else:
        frame = pd.read_csv(options.file).sample(frac=1, random_state=0)
        trained_on, later = frame[:SHORT], frame[SHORT:]
        if repeats := len(later) < n_rows:
            print(f"{options.file} has too few rows, so the {n_rows:,} are drawn with replacement")
        rows = later.sample(n_rows, replace=repeats, random_state=0)
    return Case(trained_on, rows, options.target, Path(tempfile.mkdtemp(dir=options.folder)))


def chosen(options, case):
    return [job for job in jobs(case) if not options.jobs or job[0].startswith(tuple(options.jobs))]


def times(options):
    for n_rows in options.rows or (300, 5000, LONG):
        print(f"\n{f'{n_rows:,} rows, seconds':30}  Python  command")
        for name, *works in chosen(options, case_of(options, n_rows)):
            print(f"{name:30}", *(f"{time:7.3f}" for time in clock.seconds(*works)))


def yardsticks(options):
    from bench.jobs.yardsticks import yardsticks

    for name, ours, theirs in yardsticks(case_of(options, SHORT), case_of(options, LONG)):
        if not options.jobs or name.startswith(tuple(options.jobs)):
            time, *parts = clock.seconds(ours, *theirs, enough=4)
            print(f"{name:58}{time:7.3f} s {time / sum(parts):6.2f}")


def growth(options):
    """From Python, since a command's start-up would hide some of the growth."""
    pairs = {f"{n:,} rows": [(n, 1), (10 * n, 1)] for n in options.rows or (2000, 20_000)}
    if options.file is None:
        pairs["18 columns"] = [(2000, 2), (2000, 20)]
    for label, sizes in pairs.items():
        print(f"\n{f'ten times {label}':30}   time  memory")
        both = (chosen(options, case_of(options, *size)) for size in sizes)
        for (name, small, _), (_, large, _) in zip(*both, strict=True):
            [before], peaks = clock.seconds(small), [max(clock.peak_megabytes(small), LEAST_MEGABYTES)]
            [after] = clock.seconds(lambda: peaks.append(clock.peak_megabytes(large)))  # noqa: B023
            print(f"{name:30}{after / before:7.1f} {peaks[-1] / peaks[0]:7.1f}")


if __name__ == "__main__":
    studies = {study.__name__: study for study in (times, yardsticks, growth)}
    parser = argparse.ArgumentParser(
        description=bench.jobs.__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("study", choices=studies)
    parser.add_argument("--file")
    parser.add_argument("--target", default="outcome")
    parser.add_argument("--rows", type=int, nargs="+")
    parser.add_argument("--jobs", nargs="+", help="only those whose names begin so")
    options = parser.parse_args()
    # As installing does. A clone has no bytecode where Python is told to write none.
    compileall.compile_dir(Path(fb.__file__).parent, quiet=1)
    warnings.simplefilter("ignore", fb.exceptions.FastbootWarning)
    print(f"{get_cpu_info()['brand_raw']}, {_primitives.variant}, pandas {pd.__version__}")
    with tempfile.TemporaryDirectory() as options.folder:
        studies[options.study](options)
