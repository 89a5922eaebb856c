"""The seeds of random tests: FRUN_SEEDS=7 chooses one, and FRUN_SEEDS=100-499 a range."""

import os


def chosen_seeds(default: str = "0-19") -> range:
    first, _, last = os.environ.get("FRUN_SEEDS", default).partition("-")
    return range(int(first), int(last or first) + 1)
