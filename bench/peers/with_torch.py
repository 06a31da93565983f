import torch
from torch.nn import functional

from bench.peers.work import DECAY, LEARNING_RATE, MOMENTUM, STEPS

# Networks trained together. More than this and a batch's activations leave the cache.
CELLS_PER_BATCH = 2**20


def prepare(work):
    torch.set_num_threads(1)
    X, y = torch.tensor(work.X.T, dtype=torch.float32).contiguous(), torch.tensor(work.y)

    def losses(layers, center, scale, counts, mean, spread):
        first = layers[0][0] / scale[:, :, None]
        biases = layers[0][1] - (center[:, None] @ first)[:, 0]
        values = (first.mT.flatten(0, 1) @ X).unflatten(0, (len(first), -1)) + biases[..., None]
        for weights, biases in layers[1:]:
            values = torch.baddbmm(biases[..., None], weights.mT, values.tanh())
        if work.n_classes > 2:
            rows = functional.cross_entropy(values, y.expand(len(values), -1), reduction="none")
        elif work.n_classes:
            rows = functional.binary_cross_entropy_with_logits(
                values[:, 0], y.float().expand(len(values), -1), reduction="none"
            )
        else:
            rows = (values[:, 0] - (y.float() - mean[:, None]) / spread[:, None]) ** 2 / 2
        penalty = sum(weights.square().sum((1, 2)) for weights, _ in layers)
        return ((counts * rows).sum(1) + DECAY / 2 * penalty) / work.n_rows

    def train(batch):
        layers = [
            [torch.tensor(array[batch], requires_grad=True) for array in layer] for layer in work.start[0]
        ]
        rest = [torch.tensor(array[batch]) for array in work.start[1:]]
        optimiser = torch.optim.SGD([array for layer in layers for array in layer], LEARNING_RATE, MOMENTUM)
        for _ in range(STEPS):
            optimiser.zero_grad()
            losses(layers, *rest).sum().backward()
            optimiser.step()
        return losses(layers, *rest).detach()

    size = max(1, CELLS_PER_BATCH // (work.n_rows * max(work.hidden)))
    return lambda: torch.cat([train(slice(at, at + size)) for at in range(0, work.n_networks, size)]).numpy()
