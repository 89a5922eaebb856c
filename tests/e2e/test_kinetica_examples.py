"""The examples in configs/kinetica, which do the work of NiFi's four processors."""

import pytest

from support.kinetica import Kinetica
from support.runner import REPOSITORY, Runner

EXAMPLES = REPOSITORY / "configs/kinetica"
POINTS = [
    (-77.25, 38.75, 1708854310000, 'Arlington, the "county"'),
    (10.75, 59.5, 1708849800000, "Oslo"),
    (2.5, 48.5, None, None),
]


def settings(kinetica: Kinetica, **others: str) -> dict[str, str]:
    kinetica.credentials = ("ada", "hunter22")
    return {
        "KINETICA_URL": f"{kinetica.url};CombinePrepareAndExecute=1;RowsPerFetch=20000",
        "KINETICA_MONITOR_URL": f"{kinetica.monitor_url}/",
        "KINETICA_USERNAME": "ada",
        "KINETICA_PASSWORD": "hunter22",
        **others,
    }


def load_records(frun: Runner, environment: dict[str, str]) -> None:
    records = (EXAMPLES / "data/points.json").read_bytes()
    frun.run(EXAMPLES / "from-records.yaml", stdin=records, env=environment)


def test_from_records(frun: Runner, kinetica: Kinetica) -> None:
    schema = "X|Float|data,Y|Float|data,TIMESTAMP|Long|data,TEXT|String|text_search"
    chosen = {"KINETICA_COLLECTION": "maps", "KINETICA_SCHEMA": schema, "REPLICATED": "true"}
    load_records(frun, settings(kinetica, **chosen))
    assert kinetica.rows("maps.points") == POINTS
    assert kinetica.table("maps.points").replicated
    assert kinetica.table("maps.points").type.has("TEXT", "text_search")


def test_from_files(frun: Runner, kinetica: Kinetica) -> None:
    frun.run(EXAMPLES / "from-files.yaml", "--once", env=settings(kinetica))
    assert kinetica.rows("points") == POINTS


def test_from_files_with_every_setting_changed(frun: Runner, kinetica: Kinetica) -> None:
    text = "1|2|2024/07/01 12:00|'old'\nx|2||bad\n1|3|2024/07/01 14:00|'it\\'s a|b'\n"
    environment = settings(
        kinetica,
        FILES=str(frun.write("in.txt", text)),
        KINETICA_SCHEMA="X|Float|primary_key,Y|Float,TIMESTAMP|Long|timestamp,TEXT|String",
        DELIMITER="|",
        QUOTE="'",
        ESCAPE="\\",
        HAS_HEADER="false",
        BATCH_SIZE="1",
        UPDATE_ON_EXISTING_PK="true",
        DATE_FORMAT="yyyy/MM/dd HH:mm",
        TIMEZONE="Europe/Oslo",
    )
    example = EXAMPLES / "from-files.yaml"
    frun.run(example, "--once", "--set", "ON_ERROR=stop", env=environment, code=1)
    assert (1.0, 3.0) not in [row[:2] for row in kinetica.rows("points")]
    frun.run(example, "--once", env=environment, code=3)
    assert kinetica.rows("points") == [(1.0, 3.0, 1719835200000, "it's a|b")]
    assert frun.rejects()[-1]["record"] == "x|2||bad"


@pytest.mark.parametrize(
    ("example", "lines"),
    [
        (
            "to-json.yaml",
            [
                '{"x":10.75,"y":59.5,"timestamp":"2024-02-25 08:30:00","text":"Oslo"}',
                '{"x":2.5,"y":48.5,"timestamp":null,"text":null}',
                '{"x":1.0,"y":2.0,"timestamp":"1970-01-01 00:00:00","text":"new"}',
            ],
        ),
        (
            "to-csv.yaml",
            [
                "x\ty\ttimestamp\ttext",
                "10.75\t59.5\t2024-02-25 08:30:00\tOslo",
                "2.5\t48.5\t\t",
                "1.0\t2.0\t1970-01-01 00:00:00\tnew",
            ],
        ),
    ],
)
def test_to_a_file(frun: Runner, kinetica: Kinetica, example: str, lines: list[str]) -> None:
    environment = settings(kinetica)
    load_records(frun, environment)
    kinetica.table("points").delete(lambda row: row["X"] < 0)
    process = frun.start(EXAMPLES / example, env=environment)
    process.wait_for_lines(len(lines) - 1)
    kinetica.insert("points", [(1.0, 2.0, 0, "new")])
    process.wait_for_lines(len(lines))
    assert sorted(process.stop().lines) == sorted(lines)
    state = (frun.folder / ".feldera-run").rglob("*")
    assert not any(b"hunter22" in file.read_bytes() for file in state if file.is_file())
