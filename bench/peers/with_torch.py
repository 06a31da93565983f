import torch
from torch.nn import functional

from bench.peers.work import DECAY, LEARNING_RATE, MOMENTUM, RATE, STEPS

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


def prepare_adamw(work, starts):
    """Just the first network."""
    torch.set_num_threads(1)
    X, y = (torch.tensor(array, dtype=torch.float32) for array in (work.X, work.y))

    def train():
        layers = [[torch.tensor(array[0], requires_grad=True) for array in layer] for layer in starts]
        arrays, losses = [array for layer in layers for array in layer], []
        optimiser = torch.optim.AdamW(arrays, RATE, (0.9, 0.99), fused=True)
        for rows in torch.tensor(work.batches[0]):
            values = X[rows]
            for weights, biases in layers[:-1]:
                values = torch.addmm(biases, values, weights).relu()
            logits = torch.addmm(layers[-1][1], values, layers[-1][0])[:, 0]
            loss = functional.binary_cross_entropy_with_logits(logits, y[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.detach())
        return torch.stack(losses[len(losses) // 2 :]).mean().item()

    return train
