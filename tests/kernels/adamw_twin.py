"""Robust inputs, curves and AdamW again, in plain float64 NumPy with dense inputs."""

from itertools import count

import numpy as np

from tests import twin

ORDER, NOISE = 2, 4


def dense_inputs(columns, values, center, scale, knots):
    """As docs/formats.md has it. `columns` are the rows of `Inputs.columns`; the result is centred and scaled."""
    dense, looked_up, owners, knots = [], [], ([], []), list(knots)
    for c, ((is_category, marks, is_looked_up, n_ramps, n_levels), x) in enumerate(
        zip(columns, values.T, strict=True)
    ):
        if n_levels:
            (looked_up if is_looked_up else dense).append((x, n_levels))
            owners[is_looked_up].extend([c] * (n_levels + 2))
            continue
        known = np.where(is_category & (x < 0), np.nan, x)
        column_inputs = [known.clip(knots.pop(0), knots.pop(0))]
        if n_ramps:
            ends = np.array([knots.pop(0) for _ in range(n_ramps + 1)])
            ramps = ((known[:, None] - ends[:-1]) / np.where(np.diff(ends) > 0, np.diff(ends), np.inf)).clip(
                0, 1
            )
            column_inputs.append(ramps.sum(axis=1))
            looked_up.append(ramps)
            owners[1].extend([c] * n_ramps)
        column_inputs += [np.isnan(x)] * marks
        dense.append(np.column_stack(column_inputs))
        owners[0].extend([c] * len(column_inputs))

    blocks, is_level = [], []
    for block in dense + looked_up:
        levels = isinstance(block, tuple)
        if levels:
            (x, n), kept = block, np.isfinite(scale[len(is_level) :])
            level = np.where(np.isnan(x), n + 1, x).astype(int)
            level = np.where((level >= 0) & (level < n) & ~kept[level], n, level)
            block = np.where(
                ((level < 0) | ~kept[level])[:, None], np.nan, level[:, None] == np.arange(n + 2)
            )
        blocks.append(block)
        is_level += [levels and len(blocks) > len(dense)] * block.shape[1]
    inputs = np.nan_to_num((np.hstack(blocks) - center[:-1]) / scale[:-1])
    is_lookup = np.arange(len(is_level)) >= len(owners[0])
    return inputs, np.array(owners[0] + owners[1]), is_lookup & ~np.array(is_level), np.array(is_level)


class Stream:
    def __init__(self, seed, purpose, number):
        self.words = (
            word for block in count() for word in twin.philox([seed, 0], [block, 0, number, purpose])
        )

    def below(self, limit):
        return next(
            product >> 32 for word in self.words if (product := word * limit) % 2**32 >= 2**32 % limit
        )

    def shuffle_front(self, items, n):
        for i in range(n):
            other = i + self.below(len(items) - i)
            items[[i, other]] = items[[other, i]]


def adamw(start, mask, sizes, activation, decay, trainer, data, seed, number):
    """`data` has the packed rows: inputs, owners, is_ramp, is_level, center, targets, shares, draws and n_classes."""
    layers, masks = twin.unpack(sizes, start), twin.unpack(sizes, mask)
    # A looked-up level is trained as a dummy that is not centred.
    shift = np.where(data.is_level, data.center, 0)
    inputs = data.inputs + shift
    layers[0][:, -1] -= layers[0][:, :-1] @ shift
    weights = [*layers, np.ones(data.owners.max() + 1)]
    averages, means, squares = [w.copy() for w in weights], [0 * w for w in weights], [0 * w for w in weights]
    lazy = np.r_[data.is_level, False]
    paces = [
        np.r_[np.where(data.is_ramp, trainer.ramp_rate, 1), 1],
        *[1] * (len(layers) - 1),
        trainer.gain_rate,
    ]
    decays = [*(np.r_[np.full(layer.shape[1] - 1, decay), 0] for layer in layers), 0.3]
    period = 4 + data.is_level.sum() // 256

    order, noise = Stream(seed, ORDER, number), Stream(seed, NOISE, number)
    n_dropped, places = round(trainer.dropout * 1024), np.arange(1024)
    noise.shuffle_front(places, n_dropped)
    cycle = np.where(np.isin(np.arange(1024), places[:n_dropped]), 0, 1024 / (1024 - n_dropped))
    draws = np.repeat(np.arange(len(inputs)), data.draws)
    size, visited, share = min(trainer.batch_size, len(draws)), 0, 0.0

    for t in range(1, trainer.max_iter + 1):
        visited = visited if len(draws) - visited >= size else 0
        order.shuffle_front(draws[visited:], size)
        rows, visited = draws[visited : visited + size], visited + size

        gains = np.r_[weights[-1][data.owners], 1]
        used, values, slopes = [weights[0] * gains, *weights[1:-1]], [inputs[rows]], []
        for layer in used:
            net = values[-1] @ layer[:, :-1].T + layer[:, -1]
            if layer is not used[-1]:
                starts = np.array([next(noise.words) if n_dropped else 0 for _ in rows])
                kept = cycle[(starts[:, None] + np.arange(len(layer))) % 1024]
                value = twin.ACTIVATIONS[activation][0](net)
                values.append(kept * value)
                slopes.append(kept * twin.ACTIVATIONS[activation][1](value))
        objective = "cross_entropy" if data.n_classes else "squared_error"
        deltas = twin.row_losses(net, data.targets[rows], data.n_classes, objective)[1]
        deltas = deltas * (data.shares[rows] / data.draws[rows] * len(draws) / size)[:, None]
        gradients = []
        for depth in reversed(range(len(used))):
            gradients.insert(
                0, masks[depth] * np.column_stack([deltas.T @ values[depth], deltas.sum(axis=0)])
            )
            deltas = deltas @ used[depth][:, :-1] * (slopes[depth - 1] if depth else 0)
        gradients.append(np.bincount(data.owners, (gradients[0] * weights[0]).sum(axis=0)[:-1]))
        gradients[0] = gradients[0] * gains

        rate = trainer.learning_rate * min(t / 20, 1)
        for i, gradient in enumerate(gradients):
            is_lazy = lazy if i == 0 else False
            means[i] = np.where(is_lazy, gradient * (1 - 0.9**t), 0.9 * means[i] + 0.1 * gradient)
            squares[i] = np.where(is_lazy, 1, 0.99) * squares[i] + 0.01 * gradient**2
            step = means[i] / np.sqrt(squares[i] + 1e-16) * np.sqrt(1 - 0.99**t) / (1 - 0.9**t)
            weights[i] = (
                weights[i] / np.where(is_lazy, 1, 1 + paces[i] * rate * decays[i]) - paces[i] * rate * step
            )
        share += (1 - share) * 4 / (t + 3)
        if t % period == 0:
            weights[0][:, lazy] /= (1 + rate * decay) ** period
            squares[0][:, lazy] *= 0.99**period
        if t % period == 0 or t == trainer.max_iter:
            averages, share = [a + share * (w - a) for a, w in zip(averages, weights, strict=True)], 0.0

    first = averages[0] * np.r_[averages[-1][data.owners], 1]
    first[:, -1] += first[:, :-1] @ shift
    return np.concatenate([layer.ravel() for layer in [first, *averages[1:-1]]])
