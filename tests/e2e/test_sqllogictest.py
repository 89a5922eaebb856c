"""scripts/sqllogictest: that it tells outcomes apart, and a sample of the corpus.

FRUN_SQLLOGICTEST names the corpus's folder, which by default is ../shared/sqllogictest.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.runner import REPOSITORY

CORPUS = Path(os.environ.get("FRUN_SQLLOGICTEST", REPOSITORY / "../shared/sqllogictest"))

SCRIPT = """
statement ok
CREATE TABLE t (a INTEGER, b FLOAT, c TEXT)

statement ok
INSERT INTO t VALUES (2, 1.5, ''), (10, NULL, 'x')

query IRT rowsort
SELECT * FROM t
----
10
NULL
x
2
1.500
(empty)

query I nosort
SELECT a FROM t ORDER BY 1
----
10
2

query I nosort
SELECT missing FROM t
----

query I nosort
SELECT a / 0 FROM t
----

skipif postgresql
query I nosort
SELECT a DIV 2 FROM t
----

statement ok
DELETE FROM t WHERE a = 10

query I valuesort
SELECT a FROM t
----
1 values hashing to 26ab0db90d72e28ad0ba1e22ee510510

query I valuesort
SELECT a + 1 FROM t
----
1 values hashing to 26ab0db90d72e28ad0ba1e22ee510510
"""


def sqllogictest(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [REPOSITORY / "scripts/sqllogictest", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_each_query_gets_its_own_verdict(tmp_path):
    (tmp_path / "small.test").write_text(SCRIPT)
    result = sqllogictest(tmp_path, "--details", tmp_path / "details.jsonl")
    assert result.returncode == 1
    assert "| all | 6 | 2 | 2 | 1 | 1 | 0 |" in result.stdout
    details = map(json.loads, (tmp_path / "details.jsonl").read_text().splitlines())
    assert {finding["sql"]: finding["verdict"] for finding in details} == {
        "SELECT a FROM t ORDER BY 1": "wrong",
        "SELECT missing FROM t": "refused",
        "SELECT a / 0 FROM t": "failed",
        "SELECT a + 1 FROM t": "wrong",
    }


@pytest.mark.skipif(not CORPUS.is_dir(), reason=f"there is no folder {CORPUS}")
def test_a_sample_of_the_corpus_passes():
    result = sqllogictest(CORPUS, "--every", "37")
    assert result.returncode == 0, result.stdout + result.stderr
