"""Training a batch of resamples, whatever the trainers."""

from fastboot._backend import Backend, Networks, Spec, Workspace
from fastboot._codes import Status
from fastboot.measures import Rule
from fastboot.trainers._stages import train_in_stages
from fastboot.trainers._trainer import Assignment, CompiledTrainer


def train_specs(backend: Backend, specs: dict[int, Spec], rules: dict[int, Rule]) -> dict[int, Networks]:
    """`Backend.train`, for any trainer and objective. `rules` are how each spec's networks will decide.

    The compiled ones go to the back end in one call, so they can start only from each other.
    """
    compiled = {i: spec for i, spec in specs.items() if isinstance(spec.trainer, CompiledTrainer)}
    fits = train_in_stages(backend, compiled)
    for i in sorted(specs.keys() - compiled.keys()):
        origin = fits[start] if isinstance(start := specs[i].start, int) else None
        fits[i] = _search_each(backend, specs[i], origin, rules[i])
    return fits


def _search_each(backend: Backend, spec: Spec, origin: Networks | None, rule: Rule) -> Networks:
    """A search that Python drives takes one resample at a time."""
    fits = Networks.blank(spec.network, backend.dataset, len(spec.resamples.numbers))
    if origin is not None:
        fits.weights[:] = origin.weights
        fits.layout.layers(fits.weights)[-1][1][:] += spec.bias_shifts
    for b, weights in enumerate(fits.weights):
        workspace = Workspace(backend, spec.resamples, b, rule)
        start = None if origin is None or origin.status[b] == Status.DIVERGED else weights
        trained = spec.trainer._train(workspace, Assignment(spec.network, spec.objective, start))
        weights[:], fits.status[b], fits.n_iter[b], fits.loss[b] = trained
        for name, array in fits.transform.arrays.items():
            array[b] = workspace.transform.arrays[name][0]
    return fits
