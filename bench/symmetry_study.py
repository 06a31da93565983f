"""Does the paper's result depend on the trainer, or on the hidden units? `python -m bench.symmetry_study`"""

import warnings

from fastboot.cli.commands.symmetry import TRAINERS
from fastboot.experiments import symmetry

# The noise trainer takes a hundred times as long as conjugate gradient.
RESAMPLES = {"conjugate-gradient": 2000, "lbfgs": 2000, "backprop": 500, "noise": 100}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(
        "| Trainer | Hidden | Best of 64 | Errors there | At the natural mix | At equal classes | Unconverged |"
    )
    for name, trainer in TRAINERS.items():
        for hidden in (3, 6, 10):
            result = symmetry(64, n_resamples=RESAMPLES[name], hidden=hidden, trainer=trainer)
            errors = {row.symmetric: row.mean_errors for row in result.rows}
            best = result.runs[0].best
            failed = sum(row.unconverged for row in result.rows) / (len(errors) * result.n_resamples)
            cells = [name, hidden, best, *(f"{errors[mix]:.2f}" for mix in (best, 8, 32)), f"{failed:.1%}"]
            print("|", " | ".join(map(str, cells)), "|", flush=True)
