"""Assess a learner on Dask workers, with a checkpoint: if it is stopped, run it again.

pip install '.[dask]'
python examples/with_dask.py                     # starts a cluster on this machine
python examples/with_dask.py tcp://HOST:8786     # joins yours, whose workers need the same fastboot
"""

import sys
from contextlib import nullcontext

import numpy as np
from distributed import Client, LocalCluster

import fastboot as fb


def read_table():
    """Put your own table here."""
    generator = np.random.default_rng(0)
    X = generator.normal(size=(300, 4))
    return X, X[:, 0] * X[:, 1] + generator.normal(scale=0.5, size=300) > 0.5


def cluster():
    """Give the address on the command line, or a local cluster. dask-jobqueue's SLURMCluster works too."""
    if len(sys.argv) > 1:
        return nullcontext(sys.argv[1])
    return LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def main():
    with cluster() as address, Client(address) as client:
        executor = client.get_executor(pure=False)
        print(fb.assess(*read_table(), measures=["auc"], executor=executor, checkpoint="work", progress=True))


# Dask's worker processes import this file, and must not start clusters of their own.
if __name__ == "__main__":
    main()
