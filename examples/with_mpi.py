"""Compare two learners on MPI ranks. Rank 0 reads the table and prints; the others only train.

pip install '.[mpi]'
mpiexec -n 3 python examples/with_mpi.py
"""

import numpy as np
from mpi4py.futures import MPICommExecutor

import fastboot as fb


def read_table():
    """Put your own table here."""
    generator = np.random.default_rng(0)
    X = generator.normal(size=(300, 4))
    return X, X[:, 0] * X[:, 1] + generator.normal(scale=0.5, size=300) > 0.5


def main():
    # The other ranks wait here for tasks until rank 0 leaves the block, and then get None.
    with MPICommExecutor() as executor:
        if executor is None:
            return
        learners = {"network": fb.Learner(), "linear": fb.Learner(fb.Network(hidden=()))}
        versus = fb.compare(*read_table(), learners, measures=["auc"], executor=executor, progress=True)
    print(versus)


if __name__ == "__main__":
    main()
