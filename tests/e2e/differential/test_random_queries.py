"""Random programs over short histories, checked after every step."""

import os
import random
from collections import Counter

import pytest

from differential.histories import Change, History
from differential.oracle import Contents, Oracle
from differential.queries import View, random_views
from differential.runner import check_steps, stepwise_test

VIEWS = 10
CHANGES = 60


def chosen_seeds() -> range:
    first, _, last = os.environ.get("FRUN_SEEDS", "0-19").partition("-")
    return range(int(first), int(last or first) + 1)


def random_case(seed: int) -> tuple[list[View], list[Change], list[Contents]]:
    """Views, a history, and what the views hold before it and after each of its changes."""
    rng = random.Random(seed)
    history = History(rng)
    steps = [
        (change, list(history.rows(change.table)))
        for change in history.changes(CHANGES, delete_shares=[0.0, 0.05, 0.25, 0.7])
    ]
    oracle, halfway = Oracle(), Oracle()
    for table, rows in {change.table: rows for change, rows in steps[: CHANGES // 2]}.items():
        halfway.load(table, rows)

    def is_lively(view: View) -> bool:
        oracle.define(view)
        halfway.define(view)
        return Counter(halfway.rows(view)) != Counter(oracle.rows(view))

    views = random_views(rng, VIEWS, is_lively)
    answers = [oracle.contents(views)]
    for change, rows in steps:
        oracle.load(change.table, rows)
        answers.append(oracle.contents(views))
    return views, [change for change, _ in steps], answers


@pytest.mark.parametrize("seed", chosen_seeds())
def test_views_equal_duckdb_after_every_step(frun, seed):
    views, changes, answers = random_case(seed)
    tests = [stepwise_test(changes, answers, step_size) for step_size in (1, 3, CHANGES)]
    for workers in (1, 2):
        check_steps(frun, views, tests, workers)
