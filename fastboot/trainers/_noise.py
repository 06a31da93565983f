"""The trainer that learns from noise alone."""

from dataclasses import KW_ONLY, dataclass

from fastboot._checks import real_number, whole_number
from fastboot.trainers._trainer import CompiledTrainer


@dataclass(frozen=True)
class NoiseReaction(CompiledTrainer):
    """Noise-based learning, after Koda & Okano (2000): the gradient is estimated with no backward pass.

    Gaussian noise e of size `sigma` is added to each unit's net input, and the weight from a signal o to
    that unit gets the mean of (change in the row's loss) x e x o / sigma. For an objective that needs all
    rows at once, such as AUC, the noise is added to the weights instead.

    learning_rate, momentum: as in `Backprop`, but a step that raises the loss by over 4% is taken back, and
        the rate is lowered for a while. It falls to 0 over the second half of `max_iter`. With noise on the
        weights, `learning_rate` is the steps' length at first.
    sigma: the noise's standard deviation. None is 0.05 on units and 0.1 on weights.
    n_pairs: draws of noise per step, each used as e and as -e. None is 4 on units; on weights it is a tenth
        of their number, and at least 20.
    temperature: above 0, the Langevin variant: each step also jolts the weights, so that they wander as
        exp(-loss / temperature) and can leave shallow minima. Try 1e-4.
    cooling: the factor by which the temperature falls at each step.

    The other settings are those of `ConjugateGradient`.
    """

    _loop = "noise"
    learning_rate: float = 0.5
    momentum: float = 0.9
    max_iter: int = 1000
    _: KW_ONLY
    sigma: float | None = None
    n_pairs: int | None = None
    temperature: float = 0.0
    cooling: float = 0.99
    tol: float = 0.0
    must_fit: bool = False
    max_restarts: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        real_number("learning_rate", self.learning_rate, above=0, at_most=1e6)
        real_number("momentum", self.momentum, at_least=0, below=1)
        real_number("temperature", self.temperature, at_least=0, at_most=1e6)
        real_number("cooling", self.cooling, above=0, at_most=1)
        if self.sigma is not None:
            # Below this, the change that noise makes in a loss is lost in the rounding of float32.
            real_number("sigma", self.sigma, at_least=1e-4, at_most=1e3)
        if self.n_pairs is not None:
            whole_number("n_pairs", self.n_pairs, 1)
