import atexit
import gc
import sys

from fastboot.cli import main


def run_program() -> int:
    """As `main`, in a process that does nothing else, and whose garbage collector is therefore ours to set."""
    # Imports make some 300,000 objects that live to the end, and searching those for cycles takes a fifth of a command.
    # Young objects are still searched often, as their cycles may hold large arrays.
    gc.set_threshold(2000, 200)
    atexit.register(gc.freeze)
    return main()


if __name__ == "__main__":
    sys.exit(run_program())
