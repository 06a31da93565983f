"""The coverage of the intervals of `Validation.decision_rates`, in simulation.

    python bench/decision_rates.py [--tables 2000] [--seed 0]

"as independent" is the ratio's coverage if the same rows' weights and groups are left out of its interval's width.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fastboot._inference import ScoredSample, share_difference, share_ratio, subgroup_shares
from fastboot._outcomes import read_targets
from fastboot.measures import Predictions


class Design(NamedTuple):
    """The rows and rates of a subgroup and of the reference. A group's rows share half of their latent variance."""

    n_rows: tuple[int, int]
    rates: tuple[float, float]
    weight_sd: float = 0.0
    group_size: int = 1
    groups_span: bool = False


DESIGNS = {
    "200 and 1,000 rows": Design((200, 1000), (0.55, 0.7)),
    "15 and 100 rows": Design((15, 100), (0.5, 0.7)),
    "rare, often 0": Design((40, 200), (0.02, 0.04)),
    "nearly all": Design((40, 200), (0.95, 0.98)),
    "weights": Design((200, 600), (0.55, 0.7), weight_sd=1.0),
    "groups of 5": Design((200, 600), (0.55, 0.7), group_size=5),
    "10 groups in both": Design((300, 300), (0.55, 0.7), group_size=30, groups_span=True),
    "rare, groups, weights": Design((200, 600), (0.02, 0.04), weight_sd=0.7, group_size=5),
}


def covered(design, rng):
    parts = np.split(np.arange(sum(design.n_rows)), [design.n_rows[0]])
    rows = np.concatenate([np.arange(len(part)) for part in parts] if design.groups_span else parts)
    groups, n = rows // design.group_size, len(rows)
    latent = (rng.normal(size=n)[groups] + rng.normal(size=n)) / np.sqrt(2)
    marks = latent < np.repeat(ndtri(design.rates), design.n_rows)
    outcome, y = read_targets(np.arange(n) % 2)

    def shares(weights, groups):
        predictions = Predictions(y, np.full((1, n, 2), 0.5), weights=weights)
        return subgroup_shares(ScoredSample((predictions,), groups, outcome), marks, parts)

    ours = shares(rng.lognormal(0, design.weight_sd, n), groups if design.group_size > 1 else None)
    # The same estimates, with the margins of independent rows of equal weight.
    naive = [
        share._replace(estimate=own.estimate, low=max(share.low + shift, 0), high=share.high + shift)
        for share, own in zip(shares(np.ones(n), None), ours, strict=True)
        for shift in [own.estimate - share.estimate]
    ]
    (rate, base), anything = design.rates, (0, np.inf)
    intervals = [
        (rate, (ours[0].low, ours[0].high)),
        (rate / base, share_ratio(*ours)[1] or anything),
        (rate - base, share_difference(*ours)[1]),
        (rate / base, share_ratio(*naive)[1] or anything),
    ]
    return [low <= truth <= high for truth, (low, high) in intervals]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    print("design                    rate   ratio  difference  as independent")
    for name, design in DESIGNS.items():
        rng = np.random.default_rng(args.seed)
        found = np.mean([covered(design, rng) for _ in range(args.tables)], axis=0)
        print(f"{name:22}", "{:7.1%} {:7.1%} {:11.1%} {:15.1%}".format(*found), flush=True)
