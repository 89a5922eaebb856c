"""Random programs with short histories, and what DuckDB makes of them."""

import itertools
import random
import re
from collections import Counter
from functools import cache

import duckdb

from differential.histories import Change, History
from differential.oracle import Contents, Oracle
from differential.programs import random_views
from differential.relations import View

VIEWS = 10
CHANGES = 60

# Each seed has views that match two of these patterns, so the default seeds cover them all.
CONSTRUCTS = (
    r"\(EXISTS|NOT EXISTS|\bIN \(SELECT|NOT IN \(SELECT|ANY \(|= ALL \(|LATERAL|APPLY|USING|LIMIT|"
    r"NATURAL|OFFSET|DISTINCT ON|QUALIFY|GROUPING SETS|ROLLUP|CUBE|\bPIVOT|UNPIVOT|\(VALUES|UNNEST|"
    r"ORDINALITY|AS a\d|\* EXCLUDE|REPLACE|ROWS BETWEEN|RANGE BETWEEN|LAG\(|NTILE|NTH_VALUE|"
    r"AS place|WITH RECURSIVE|DECLARE RECURSIVE|_odd|ARRAY\[|MAP\[|spot\(|VARIANT|e ->|"
    r"distance\(t|ARRAY_AGG|WITHIN GROUP|STDDEV|ARG_M|\w\) IN \(SELECT"
)


@cache
def random_case(seed: int) -> tuple[list[View], list[Change], list[Contents]]:
    """Views, a history, and what the views hold before it and after each of its changes."""
    rng = random.Random(seed)
    history = History(rng)
    steps = [
        (change, list(history.rows(change.table)))
        for change in history.changes(CHANGES, delete_shares=[0.0, 0.05, 0.25, 0.7])
    ]
    oracle, halfway = Oracle(optimize=False), Oracle(optimize=False)
    for table, rows in {change.table: rows for change, rows in steps[: CHANGES // 2]}.items():
        halfway.load(table, rows)

    patterns = CONSTRUCTS.split("|")
    wanted = [patterns[(2 * seed + i) % len(patterns)] for i in range(2)]
    attempts = itertools.count()

    def is_useful(view: View) -> bool:
        """Half of all random queries match no rows. Few such are kept."""
        assert next(attempts) < 20_000, f"no query that DuckDB accepts has {wanted}"
        if wanted and (view.local or not re.search(wanted[-1], view.definition())):
            return False
        try:
            oracle.define(view)
            halfway.define(view)
            before, after = (Counter(map(repr, source.rows(view))) for source in (oracle, halfway))
        except duckdb.Error:
            # DuckDB cannot plan a few, such as a subquery in a lambda.
            return False
        if wanted and before != after:
            wanted.pop()
            return True
        return not wanted and (before != after or rng.random() < 0.05)

    views = random_views(rng, VIEWS, is_useful)
    answers = [oracle.contents(views)]
    for change, rows in steps:
        oracle.load(change.table, rows)
        answers.append(oracle.contents(views))
    return views, [change for change, _ in steps], answers
