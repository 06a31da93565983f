"""Does training for a measure pay on new rows? Research questions 2 and 3 of Khalid (2008), on real tables.

    python bench/measure_study.py FOLDER [--tables haberman glass ...] [--repeats 3] [--threads 1] [--keep DIR]

FOLDER holds the tables as CSV files, with the target last. The output is Markdown.

Every network has 8 hidden units. Each objective gets the decay that is best for its own measure, and so does
the baseline, cross-entropy, for each measure that judges it. Those choices are made on other folds of the
same rows, so both sides are flattered a little, and alike. Whatever a network was trained for, its threshold
is tuned on its training rows for the measure that judges it: any difference is then due to the weights.
"""

import argparse
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import fastboot as fb
from fastboot.measures import Predictions, best_shifts, get_measure
from fastboot.resampling import Bootstrap, HoldOut, KFold

TABLES = ["haberman", "breast_cancer_wisconsin", "parkinsons", "german_credit", "glass", "mammography"]
MEASURES = ["error", "cost", "f1", "mcc", "gmean", "auc", "average_precision"]
# Each objective, and the measure that chooses its decay.
OBJECTIVES = {name: (name, name) for name in MEASURES} | {
    "FigureOfMerit": (fb.objectives.FigureOfMerit(), "error"),
    "CostSensitiveError": (fb.objectives.CostSensitiveError(), "cost"),
}
SUPPORTED = [*MEASURES, "balanced_accuracy", "partial_auc", "break_even", "lift", "brier"]
CORRELATED = [*MEASURES, "lift", "brier", "cross_entropy"]
DECAYS = [0.1, 0.3, 1, 3, 10, 30, 100]
RARE_COST = 5
BASELINE = "baseline"


class Remembered(fb.trainers.Trainer):
    """The default trainer, but a network that several measures judge is trained only once."""

    def __init__(self):
        self.trainer, self.networks = fb.trainers.LBFGS(), {}

    def _validate(self, network, objective, outcome):
        self.trainer._validate(network, objective, outcome)

    def _train(self, workspace, assignment):
        key = workspace.backend.seed, workspace.number, hash(workspace.counts.tobytes()), assignment[:2]
        if key not in self.networks:
            self.networks[key] = self.trainer._train(workspace, assignment)
        return self.networks[key]


class Table:
    def __init__(self, path, n_threads):
        frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
        self.name, groups = path.stem, frame.pop("subject") if "subject" in frame else None
        self.X, self.y = frame.iloc[:, :-1], frame.iloc[:, -1]
        self.costs = {self.y.value_counts().idxmin(): RARE_COST}
        self.groups, self.n_threads, self.trainer = groups, n_threads, Remembered()

    def learner(self, objective, decay, judge):
        measure = get_measure(judge)
        decision = measure if measure.uses_decisions else "uncorrected"
        return fb.Learner(fb.Network((8,), decay=decay), self.trainer, objective, decision=decision)

    def compare(self, learners, measure, folds, seed):
        keywords = {"groups": self.groups, "costs": self.costs, "n_threads": self.n_threads}
        return fb.compare(self.X, self.y, learners, measure, resampling=folds, rng=seed, **keywords)


def best_decay(table, objective, judge):
    learners = {str(decay): table.learner(objective, decay, judge) for decay in DECAYS}
    results = table.compare(learners, judge, KFold(5, stratify=True), seed=1)
    merits = get_measure(judge).merit_of([result[judge].estimate for result in results.values()])
    return DECAYS[np.nanargmax(merits)]


def gains(table, n_repeats):
    """One record for each objective and judge: its gain over the baseline on held-out rows."""
    decays = {name: best_decay(table, *pair) for name, pair in OBJECTIVES.items()}
    for judge in MEASURES:
        baseline_decay = best_decay(table, "auto", judge)
        learners = {name: table.learner(OBJECTIVES[name][0], decays[name], judge) for name in OBJECTIVES}
        learners[BASELINE] = table.learner("auto", baseline_decay, judge)
        results = table.compare(learners, judge, KFold(10, n_repeats, stratify=True), seed=2)
        for name in OBJECTIVES:
            better_first = (name, BASELINE) if get_measure(judge).direction == "higher" else (BASELINE, name)
            difference = results.difference(*better_first, judge)
            low, high = difference.interval or (np.nan, np.nan)
            yield {
                "table": table.name,
                "trained for": name,
                "judged by": judge,
                "decays": f"{decays[name]:g}, {baseline_decay:g}",
                "baseline": results[BASELINE][judge].estimate,
                "gain": difference.estimate,
                "low": low,
                "high": high,
            }


def training_values(table):
    """For each measure, the values on all rows of the baseline and of a network trained for it, at one decay."""
    decay, nothing_held_out = best_decay(table, "auto", "cross_entropy"), [np.arange(len(table.y))]
    for name in SUPPORTED:
        learners = {objective: table.learner(objective, decay, name) for objective in ("auto", name)}
        results = table.compare(learners, name, nothing_held_out, seed=2)
        before, after = (result[name].methods["apparent"] for result in results.values())
        yield {"table": table.name, "measure": name, "decay": decay, "baseline": before, "trained": after}


def rank_correlations(table):
    """Spearman's, between the measures of 200 cross-entropy networks of many shapes on the same held-out rows."""
    [(drawn, _, held_out)] = HoldOut(0.3, stratify=True).parts(table.y, table.groups)
    batches = []
    for hidden in [(), (2,), (8,), (16,)]:
        for decay in DECAYS[1:-1]:
            fits = fb.fit_networks(
                table.X.iloc[drawn],
                table.y.iloc[drawn],
                fb.Learner(fb.Network(hidden, decay=decay)),
                resampling=Bootstrap(10, stratify=True),
                rng=len(batches),
                n_threads=table.n_threads,
            )
            batches.append(fits.predict_proba(table.X))
    y, scores = np.searchsorted(fits.classes, table.y), np.concatenate(batches)
    seen, new = (
        Predictions(y[rows], scores[:, rows], costs=table.costs, classes=fits.classes)
        for rows in (drawn, held_out)
    )
    merits = {name: get_measure(name).merit(new.with_shifts(best_shifts(name, seen))) for name in CORRELATED}
    return pd.DataFrame(merits).corr(method="spearman")


def kept(folder, name, work, *arguments):
    if folder is None:
        return pd.DataFrame(work(*arguments))
    if not (path := folder / f"{name}.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        pd.DataFrame(work(*arguments)).to_csv(path)
    return pd.read_csv(path, index_col=0)


def show(title, frame):
    rows = [[frame.index.name or "", *frame.columns], ["---"] * (frame.shape[1] + 1), *frame.itertuples()]
    print(f"\n## {title}\n", *("| " + " | ".join(map(str, row)) + " |" for row in rows), sep="\n", flush=True)


def grid(records, cell, rows="trained for"):
    cells = records.groupby([rows, "judged by"], sort=False)[["baseline", "gain", "low", "high"]].apply(cell)
    return cells.unstack().loc[records[rows].unique(), MEASURES]


def with_interval(records):
    [(_, gain, low, high)] = 100 * records.to_numpy()
    text = f"{gain:+.1f} ({low:.1f}, {high:.1f})"
    return f"**{text}**" if low > 0 or high < 0 else text


def tally(records):
    signs = Counter(np.select([records.low > 0, records.high < 0], ["wins", "losses"], "open"))
    return f"{100 * records.gain.mean():+.1f} ({signs['wins']}:{signs['losses']})"


def on_training_rows(records):
    records["cell"] = records.apply(lambda record: f"{record.baseline:.4f}, {record.trained:.4f}", axis=1)
    return records.pivot(index="measure", columns="table", values="cell").loc[SUPPORTED]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--repeats", type=int, default=3, help="of 10-fold cross-validation")
    parser.add_argument("--threads", type=int)
    parser.add_argument(
        "--keep", type=Path, help="a folder for each table's figures; those in it are not redone"
    )
    options = parser.parse_args()
    # A heavy decay can leave a network constant, and its MCC undefined. Such a decay is not chosen.
    warnings.simplefilter("ignore", fb.exceptions.EstimateWarning)

    frames, correlations, trainings = [], [], []
    for name in options.tables:
        table = Table(options.folder / f"{name}.csv", options.threads)
        frames.append(kept(options.keep, f"{name}_gains_{options.repeats}", gains, table, options.repeats))
        correlations.append(kept(options.keep, f"{name}_correlations", rank_correlations, table))
        trainings.append(kept(options.keep, f"{name}_training", training_values, table))
        show(f"{name}: gain x 100 over cross-entropy (95% interval)", grid(frames[-1], with_interval))
    records = pd.concat(frames)
    show(
        "On the training rows: cross-entropy, then trained for the measure",
        on_training_rows(pd.concat(trainings)),
    )
    matched = records[records["trained for"] == records["judged by"]]
    show(
        "The baseline's held-out values",
        grid(matched, lambda record: f"{record.baseline.mean():.3f}", "table"),
    )
    show("Trained for and judged by the same measure", grid(matched, with_interval, "table"))
    show("Mean gain x 100 over the tables (significant wins:losses)", grid(records, tally))
    mean = pd.concat(correlations).groupby(level=0, sort=False).mean()
    show("Rank correlations, averaged over the tables", mean.map("{:.2f}".format))


if __name__ == "__main__":
    main()
