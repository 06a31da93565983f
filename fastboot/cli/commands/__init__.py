"""One module per command, named as in `flags`, whose `run(args)` does the work. Only the chosen one is imported."""
