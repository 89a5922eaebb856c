"""Random programs over short histories, checked after every step."""

import pytest

from differential.cases import CHANGES, random_case
from differential.runner import check_steps, stepwise_test
from support.seeds import chosen_seeds


@pytest.mark.parametrize("seed", chosen_seeds("0-23"))
def test_views_equal_duckdb_after_every_step(frun, seed):
    views, changes, answers = random_case(seed)
    tests = [stepwise_test(changes, answers, step_size) for step_size in (1, 3, CHANGES)]
    for workers in (1, 2):
        check_steps(frun, views, tests, workers)
