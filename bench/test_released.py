"""Equal work against release 0.1.0. FASTBOOT_VARIANT=avx2 holds both to those kernels."""

import pytest

from bench.peers.released import NAME
from bench.peers.work import Work
from bench.test_equal_work import SHAPES, TASKS

SHORT = {
    "64x6-6": (SHAPES["64x6-6"], 2.5),
    "80x7-5": ((80, 7, (5,), 1000), 2.5),
    "200x7-5": ((200, 7, (5,), 600), 1.4),
    "500x7-5": ((500, 7, (5,), 400), 1.4),
}
CASES = SHORT | {name: (shape, 1) for name, shape in (SHAPES | TASKS).items() if name not in SHORT}


@pytest.mark.parametrize("case", CASES)
def test_against_the_release(case, versus, as_released):
    shape, target = CASES[case]
    work = Work(*shape)
    versus(work.ours, as_released(work.run), rounds=25, targets={NAME: target})
