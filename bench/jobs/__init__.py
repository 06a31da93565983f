"""How long a user waits for each job, from Python and from the command, in CPU time on one core.

    python -m bench.jobs times         every job on 300, 5,000 and 200,000 rows
    python -m bench.jobs yardsticks    the commonest waits, as ratios to pandas, LightGBM and start-up in the same run
    python -m bench.jobs growth        what ten times the rows, or the columns, cost in time and memory

The table is the simulated one of loans, unless `--file` and `--target` name another of two classes. It needs Linux.
"""
