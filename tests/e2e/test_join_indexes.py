"""An index that joins share must serve them for as long as any of their other inputs lasts."""

import json

import pytest

from support.specs import from_file, json_lines, transport

SQL = """
CREATE TABLE facts (k INT, label VARCHAR);
CREATE TABLE brief (k BIGINT);
CREATE TABLE lasting (k INT);
CREATE VIEW early AS SELECT label FROM facts JOIN brief USING (k);
CREATE VIEW late AS SELECT label FROM lasting LEFT JOIN facts USING (k);
"""
FACTS = 24_000


def label(key):
    return f"the label of fact {key}"


@pytest.mark.parametrize("workers", ["1", "3"])
@pytest.mark.parametrize("lasting_step", [100, 5], ids=["ends before facts", "ends after facts"])
def test_joins_read_an_index_until_their_other_inputs_end(frun, workers, lasting_step):
    keys = {"facts": range(FACTS), "brief": range(0, FACTS, 999), "lasting": range(0, FACTS, 97)}
    step_sizes = {"facts": 2000, "brief": 100, "lasting": lasting_step}
    connectors = []
    for table, own in keys.items():
        frun.write(f"{table}.json", json_lines({"k": k, "label": label(k)} for k in own))
        connectors.append(from_file(table, f"{table}.json", max_batch_size=step_sizes[table]))
    for view in ["early", "late"]:
        connectors.append(
            {"view": view, "transport": transport("file_output", path=f"{view}.json")}
        )
    spec = frun.spec({"sql": SQL, "connectors": connectors})
    assert "index by (k)" in frun.command("explain", spec).stdout

    frun.run(spec, "--final", "--workers", workers)
    for view, table in [("early", "brief"), ("late", "lasting")]:
        lines = (frun.folder / f"{view}.json").read_text().splitlines()
        assert [json.loads(line)["label"] for line in lines] == sorted(map(label, keys[table]))
