import sys

from fastboot.cli._main import run_program

if __name__ == "__main__":
    sys.exit(run_program())
