import time

import jax
import jax.numpy as jnp
import numpy as np

from bench.peers.work import DECAY, LEARNING_RATE, MOMENTUM, RATE, STEPS


def prepare(work):
    """Return the faster of `vmap` and chunked `lax.map`, compiled and warm, and its compile time."""
    X, y = jnp.asarray(work.X, jnp.float32), jnp.asarray(work.y, jnp.float32)
    one_hot = jax.nn.one_hot(work.y, work.n_classes) if work.n_classes > 2 else None

    def loss(layers, center, scale, counts, mean, spread):
        # Scaling the weights and not the rows lets all networks share one matrix product with X.
        first = layers[0][0] / scale[:, None]
        values = X @ first + (layers[0][1] - center @ first)
        for weights, biases in layers[1:]:
            values = jnp.tanh(values) @ weights + biases
        if work.n_classes > 2:
            losses = -(jax.nn.log_softmax(values) * one_hot).sum(axis=1)
        elif work.n_classes:
            losses = jax.nn.softplus(values[:, 0]) - y * values[:, 0]
        else:
            losses = (values[:, 0] - (y - mean) / spread) ** 2 / 2
        return (counts @ losses + DECAY / 2 * sum((weights**2).sum() for weights, _ in layers)) / work.n_rows

    def train(start):
        def step(state, _):
            layers, velocity = state
            gradient = jax.grad(loss)(layers, *start[1:])
            velocity = jax.tree.map(lambda v, g: MOMENTUM * v - LEARNING_RATE * g, velocity, gradient)
            return (jax.tree.map(jnp.add, layers, velocity), velocity), None

        (layers, _), _ = jax.lax.scan(step, (start[0], jax.tree.map(jnp.zeros_like, start[0])), length=STEPS)
        return layers, loss(layers, *start[1:])

    return fastest_form(train, work.start)


def prepare_adamw(work, layers):
    X, y = jnp.asarray(work.X, jnp.float32), jnp.asarray(work.y, jnp.float32)

    def loss(layers, rows):
        values = X[rows]
        for weights, biases in layers[:-1]:
            values = jax.nn.relu(values @ weights + biases)
        logits = (values @ layers[-1][0] + layers[-1][1])[:, 0]
        return (jax.nn.softplus(logits) - y[rows] * logits).mean()

    def step(state, rows):
        layers, means, squares, n = state
        value, gradient = jax.value_and_grad(loss)(layers, rows)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, means, gradient)
        squares = jax.tree.map(lambda s, g: 0.99 * s + 0.01 * g * g, squares, gradient)
        rate = RATE * jnp.sqrt(1 - 0.99**n) / (1 - 0.9**n)
        layers = jax.tree.map(
            lambda w, m, s: (1 - 0.01 * RATE) * w - rate * m * jax.lax.rsqrt(s + 1e-16),
            layers,
            means,
            squares,
        )
        return (layers, means, squares, n + 1), value

    def train(start):
        layers, batches = start
        zeros = jax.tree.map(jnp.zeros_like, layers)
        (layers, *_), values = jax.lax.scan(step, (layers, zeros, zeros, jnp.float32(1)), batches)
        return layers, values[len(values) // 2 :].mean()

    return fastest_form(train, (layers, work.batches))[0]


def fastest_form(train, start):
    start = jax.tree.map(jnp.asarray, start)
    forms = [
        jax.vmap(train),
        *(lambda all_, n=n: jax.lax.map(train, all_, batch_size=n) for n in (None, 10, 50)),
    ]
    timed = []
    for form in forms:
        began = time.perf_counter()
        compiled = jax.jit(form).lower(start).compile()
        compile_seconds = time.perf_counter() - began
        jax.block_until_ready(compiled(start))
        began = time.perf_counter()
        jax.block_until_ready(compiled(start))
        timed.append((time.perf_counter() - began, compile_seconds, compiled))
    _, compile_seconds, fastest = min(timed, key=lambda entry: entry[0])
    return lambda: np.asarray(fastest(start)[1]), compile_seconds
