"""Two classes in closed form (Dupret & Koda 2000, sections 4.4 and 4.5).

`share` is the paper's alpha, the proportion of the first class. Arithmetic is rational, so that a problem
on the border between two cases falls on the side that the paper's inequalities give.
"""

from collections.abc import Sequence
from fractions import Fraction


def _clip(value: Fraction, low: Fraction, high: Fraction) -> Fraction:
    return min(max(value, low), high)


class TwoClasses:
    """Every sequence holds the first class, then the second; `costs` are those of misclassifying each."""

    def __init__(
        self, available: Sequence[float], population: Sequence[float], size: int, costs: Sequence[float]
    ) -> None:
        # The paper calls the first class a (asymmetric), and the second s (symmetric).
        self.cost_a, self.cost_s = map(Fraction, costs)
        # (c_a A - c_s S) / m, through which alone the priors enter.
        self.imbalance = (
            self.cost_a * Fraction(population[0]) - self.cost_s * Fraction(population[1])
        ) / size
        # Eqs 23-24. Clipping to them fills the budget from one class when the other runs out.
        self.low = max(Fraction(0), 1 - Fraction(available[1]) / size)
        self.high = min(Fraction(1), Fraction(available[0]) / size)

    def optimum(self, ability: Sequence[float] = (0, 0)) -> tuple[Fraction, str]:
        """Return the best share (Eq 41, which is Eq 22 without ability) and the limit that binds."""
        gamma_a, gamma_s = map(Fraction, ability)
        imbalance = self.imbalance + self.cost_s * gamma_a - self.cost_a * gamma_s
        unconstrained = (1 + imbalance / (self.cost_a + self.cost_s)) / 2
        # Beyond these ends one kind of mistake has vanished, and only the other grows.
        useful = _clip(unconstrained, gamma_a, 1 - gamma_s)
        share = _clip(useful, self.low, self.high)
        if share == self.low == 0 and unconstrained <= 0:
            return share, "eq33"
        if share == self.high < 1 and useful >= share:
            return share, "eq34"
        if share == self.high == 1 and unconstrained > 1:
            return share, "eq35"
        if useful < self.low:
            return share, "eq36"
        return share, "interior" if share == unconstrained else "ability"

    def bounds(self) -> tuple[float, float]:
        """Return Eqs 42 and 43, each clipped on both sides."""
        least = (self.cost_s + self.imbalance) / (self.cost_a + 2 * self.cost_s)
        most = (self.cost_a + self.cost_s + self.imbalance) / (2 * self.cost_a + self.cost_s)
        return float(_clip(least, self.low, self.high)), float(_clip(most, self.low, self.high))
