"""Runs examples by the commands at their top. test_sql_cases.py runs the `tests` of all."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support.api import eventually
from support.postgres import Database
from support.redis_server import RedisServer
from support.runner import REPOSITORY
from support.shell import Shell
from support.web import Certificate

CONFIGS = REPOSITORY / "configs"


@pytest.fixture
def shell(tmp_path: Path) -> Iterator[Shell]:
    with Shell(tmp_path) as shell:
        yield shell


def commands_of(example: str) -> list[str]:
    text = (CONFIGS / example / "pipeline.yaml").read_text()
    return re.findall(r"^#   (.*)", re.sub(r"\\\n# +", "", text), re.MULTILINE)


@pytest.mark.parametrize("name", sorted(path.name for path in CONFIGS.iterdir() if path.is_dir()))
def test_an_example_is_listed_and_run(name: str) -> None:
    assert f"[{name}]" in (CONFIGS / "README.md").read_text()
    use = re.compile(rf'configs/{name}\b|commands_of\("{name}"\)')
    assert any(use.search(test.read_text()) for test in Path(__file__).parent.glob("test_*.py"))


def test_fraud_features(shell: Shell) -> None:
    features, suspicious = commands_of("fraud-features")
    shell.run(features)
    rows = {row["id"]: row for row in map(json.loads, shell.read())}
    assert len(rows) == 12
    # The file has payment 7 after payment 8.
    assert [rows[number]["payments_1h"] for number in (6, 7, 8, 9)] == [1, 2, 3, 4]
    assert (rows[12]["spent_1d"], rows[12]["usual_amount"]) == (663.4, 221.13)
    shell.run(suspicious)
    assert [(row["id"], row["reason"]) for row in map(json.loads, shell.read())] == [
        (5, "two countries in an hour"),
        (9, "a burst of payments"),
        (11, "an unusual amount"),
    ]


def test_log_alerts_come_once_through_a_crash(shell: Shell) -> None:
    receiver, pipeline = commands_of("log-alerts")
    shutil.copy(CONFIGS / "log-alerts/data/access.log", shell.folder)
    shell.run("export LOG=$PWD/access.log WEBHOOK_URL=http://127.0.0.1:8099/")
    shell.run(receiver, ["listening on port 8099"])
    alert = '{"minute":"2024-03-01 12:0%d:00","text":"%s"}'
    shell.run(f"{pipeline} --quiet &", [alert % (0, "/pay failed 3 of 4 requests")])
    shell.run("kill -9 $!; wait $! 2>/dev/null || true")

    line = '192.0.2.9 - - [01/Mar/2024:13:0%d:20 +0100] "GET / HTTP/1.1" 500 0\n'
    with (shell.folder / "access.log").open("a") as log:
        log.write(line % 2 * 3 + line % 4)
    shell.run(f"{pipeline} --quiet &", [alert % (2, "/ failed 3 of 4 requests")])
    shell.run("kill $!; wait $!")
    assert shell.read() == []


def test_order_cache(shell: Shell, database: Database, certificate: Certificate) -> None:
    def await_cache(*rows: tuple[int, str, float, list[int]]) -> None:
        names = ("id", "name", "spent", "open_orders")
        expected = {f"customer:{row[0]}": dict(zip(names, row, strict=True)) for row in rows}
        eventually(lambda: {k: json.loads(v) for k, v in redis.contents().items()} == expected)

    setup, pipeline = commands_of("order-cache")
    with RedisServer(shell.folder, certificate) as redis:
        shell.run(f"export DB={database.uri} REDIS_URL=redis://{redis.address}")
        shell.run(setup)
        shell.run(f"{pipeline} &")
        await_cache((1, "Ada", 29.5, [11]), (2, "Bo", 99.9, [12]), (3, "Cleo", 0, []))
        database.execute("""UPDATE customers SET name = 'Ada L' WHERE id = 1;
            UPDATE orders SET customer_id = 3 WHERE id = 11; DELETE FROM customers WHERE id = 2""")
        await_cache((1, "Ada L", 25.5, []), (3, "Cleo", 4, [11]))
        shell.run("kill $!; wait $!")


def test_permissions(shell: Shell) -> None:
    def cells() -> list[list[str]]:
        return [line.replace("|", " ").split() for line in shell.read() if line.startswith("|")][1:]

    batch, service, join, check, leave, listing = commands_of("permissions")
    shell.run(batch)
    access = [tuple(row.values()) for row in map(json.loads, shell.read())]
    assert [row[1:] for row in access if row[0] == "ada"] == [
        ("api.md", "write"),
        ("design", "read"),
        ("handbook.md", "read"),
    ]
    assert {row[0] for row in access} == {"ada", "bo", "cleo"}

    shell.run(service, ["listening on http://127.0.0.1:8080"])
    shell.run("until curl -fs http://127.0.0.1:8080/readyz; do kill -0 $! || break; done")
    shell.run(join)
    shell.read()
    shell.run(check)
    assert cells() == [["write"]]
    shell.run(f"{leave} >/dev/null; {listing}")
    assert cells() == [["api.md", "write"]]


def test_the_smoke_test_passes_and_can_fail(shell: Shell) -> None:
    (command,) = commands_of("smoke-test")
    shell.run(command)
    assert shell.read()[-1] == "smoke test passed"
    assert len(ElementTree.parse(shell.folder / "smoke-test.xml").findall(".//testcase")) == 1

    broken = shutil.copytree(CONFIGS / "smoke-test", shell.folder / "broken")
    with (broken / "data/movements.csv").open("a") as movements:
        movements.write("washer,-1\n")
    shell.run("broken/smoke.sh", fails=True)
    assert "> washer,0" in shell.read()
