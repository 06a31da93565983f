"""AdamW on a 32-64-64-1 ReLU network in batches of 128. The peers take as many steps from the same starts."""

from importlib.util import find_spec

import numpy as np
import pytest

import fastboot as fb
from bench.peers.work import BATCH_SIZE, N_BATCHES, RATE, Work
from fastboot import _kernels


def test_adamw(versus):
    work = Work(8192, 32, (64, 64), 8)

    def train(n_steps):
        trainer = fb.trainers.AdamW(RATE, batch_size=BATCH_SIZE, max_iter=n_steps, dropout=0.0)
        learner = fb.Learner(fb.Network(work.hidden, "relu", decay=0.01), trainer)
        return fb.fit_networks(work.X, work.y, learner, resampling=work.scheme, n_threads=1)

    def ours():
        return train(N_BATCHES).loss

    starts = [tuple(map(np.ascontiguousarray, layer)) for layer in train(0).layers]
    peers, scale = {}, {}
    if find_spec("jax"):
        from bench.peers import with_jax

        peers["jax"] = with_jax.prepare_adamw(work, starts)
    if find_spec("torch"):
        from bench.peers import with_torch

        peers["torch"], scale["torch"] = with_torch.prepare_adamw(work, starts), work.n_networks
    for peer in peers.values():
        # Only ours has gains that turn columns down, so the peers fit the noise a little better.
        assert np.mean(peer()) == pytest.approx(ours().mean(), rel=0.25)
    # Only the matrix products are counted: two for the first layer, and three for each later one.
    flops = 2 * (2 * 32 * 64 + 3 * 64 * 64 + 3 * 64) * BATCH_SIZE * N_BATCHES * work.n_networks
    peers["FMA peak"] = lambda: _kernels.active.peak_loop(flops // _kernels.active.peak_loop(1, 0.5)[0], 0.5)
    versus(ours, peers, rounds=15, scale=scale, targets={"FMA peak": 0.55, "jax": 3})
