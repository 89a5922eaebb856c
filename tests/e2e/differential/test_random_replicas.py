"""Random programs that replicas share, checked at the end of their histories."""

import random
import re
import zlib
from collections import Counter

import pytest

from differential.cases import random_case
from differential.histories import Change
from differential.relations import program_text
from differential.runner import comparable, sum_changes
from differential.schema import TABLES
from support.replicas import Replicas, from_topic, to_file, topic_of
from support.seeds import chosen_seeds

PARTITIONS = 3


def partitioned(changes: list[Change], rng: random.Random) -> list[list[object]]:
    """The changes of one key stay in order. A keyless delete may overtake its row."""
    parts: list[list[object]] = [[] for _ in range(PARTITIONS)]
    for change in changes:
        key = list(change.fields.values())[: change.table.key_width]
        part = zlib.crc32(repr(key).encode()) % PARTITIONS if key else rng.randrange(PARTITIONS)
        parts[part].append({change.action: change.fields})
    return parts


@pytest.mark.parametrize("seed", chosen_seeds("0-23"))
def test_replicas_add_up_to_duckdb(frun, kafka, seed):
    views, changes, answers = random_case(seed)
    rng = random.Random(seed)
    inputs = []
    for table in TABLES:
        topic = topic_of(kafka, partitioned([c for c in changes if c.table is table], rng))
        inputs.append(from_topic(kafka, table.name, topic, max_batch_size=rng.choice([1, 5, 100])))
        if table.key_width and not table.append_only and rng.random() < 0.4:
            inputs[-1]["input_type"] = "global_table"
        inputs[-1]["format"] = {"name": "json", "config": {"update_format": "insert_delete"}}

    shared = [view.name for view in views if not view.local]
    while True:
        spec = {"sql": program_text(views), "connectors": inputs + list(map(to_file, shared))}
        checked = frun.command("check", "--replicas=2", frun.spec(spec), code=None)
        if checked.code == 0:
            break
        refused = re.search(r'cannot share view "(\w+)": the recursion', checked.stderr)
        assert refused, checked.stderr
        shared.remove(refused[1])

    replicas = Replicas(frun, spec, 2 + seed % 2)
    replicas.run("--final" if seed % 3 == 0 else "--once")
    for view in shared:
        rows = sum((sum_changes(file.read_text()) for file in replicas.files(view)), Counter())
        assert rows == Counter(map(comparable, answers[-1][view])), f"{view}\n{spec['sql']}"
