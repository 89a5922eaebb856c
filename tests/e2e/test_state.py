"""The state folder: when it is kept, what may change, and what damage leads to."""

import json
import shutil
import signal
import stat
from pathlib import Path
from typing import Any

import pytest

from support import stateful
from support.runner import REPOSITORY, Runner
from support.specs import STDIN, STDOUT, copy_spec, from_file, inserted, rows, transport

FOLLOWED = transport("file_input", path="in.jsonl", follow=True)
OUT = transport("file_output", path="out.jsonl")
SUM_SQL = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT SUM(n) AS n FROM t;"
KEPT = ("--once", "--state-dir", "state")


def named(spec: dict[str, Any], **runtime: Any) -> dict[str, Any]:
    return {"name": "demo", **spec, "runtime": runtime}


def append(frun: Runner, data: bytes) -> None:
    with (frun.folder / "in.jsonl").open("ab") as file:
        file.write(data)


def written(frun: Runner) -> list[int]:
    return inserted((frun.folder / "out.jsonl").read_bytes().splitlines())


def state_files(frun: Runner, kind: str) -> list[Path]:
    return sorted((frun.folder / "state").glob(f"{kind}-*"))


def flip_byte(path: Path, offset: int) -> None:
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


def crash_after(frun: Runner, spec: dict[str, Any], steps: int) -> None:
    """Kills a run whose standard output has shown that many steps of one record each."""
    append(frun, b"")
    run = frun.start(spec, "--state-dir", "state")
    for number in range(steps):
        append(frun, rows([number]))
        run.wait_for_lines(number + 1)
    run.stop(signal.SIGKILL, code=-signal.SIGKILL)


def test_a_live_input_keeps_private_state_by_default(frun: Runner) -> None:
    spec = named(copy_spec(FOLLOWED, sql=SUM_SQL))
    append(frun, rows([1, 2]))
    run = frun.start(spec)
    run.wait_for_stdout('{"insert":{"n":3}}')
    assert "another process" in frun.run(spec, code=1).stderr
    run.stop()
    folder = frun.folder / ".feldera-run/demo"
    assert {stat.S_IMODE(path.stat().st_mode) & 0o77 for path in [folder, *folder.iterdir()]} == {0}

    append(frun, rows([4]))
    run = frun.start(spec)
    run.wait_for_lines(2)
    assert run.stop().records == [{"delete": {"n": 3}}, {"insert": {"n": 7}}]


def test_other_runs_keep_no_state(frun: Runner) -> None:
    append(frun, rows([1]))
    frun.run(copy_spec(FOLLOWED), "--once")
    frun.run(copy_spec(STDIN), stdin=rows([1]))
    for spec, flags in [
        (copy_spec(FOLLOWED), ["--no-state"]),
        (named(copy_spec(FOLLOWED), no_state=True), []),
        (copy_spec(transport("file_input", path="in.jsonl")), []),
    ]:
        run = frun.start(spec, *flags)
        run.wait_for_lines(1)
        run.stop()
    assert not (frun.folder / ".feldera-run").exists()


@pytest.mark.parametrize(
    "flags", [["--once"], ["--final"], ["--no-state"], ["--once", "--state-dir", "other"]]
)
def test_a_run_from_empty_spares_the_file_of_stopped_state(frun: Runner, flags: list[str]) -> None:
    spec = named(copy_spec(FOLLOWED, OUT))
    usual = ("--once", "--state-dir", ".feldera-run/demo")
    append(frun, rows([1]))
    frun.run(spec, *usual)
    frun.write("other.jsonl", rows([7]))
    trial = named(copy_spec(transport("file_input", path="other.jsonl"), OUT))
    assert "would empty" in frun.run(trial, *flags, code=2).stderr
    append(frun, rows([2]))
    frun.run(spec, *usual)
    assert written(frun) == [1, 2]


def test_only_a_file_that_state_needs_is_spared(frun: Runner) -> None:
    spec = named(copy_spec(FOLLOWED, OUT), state_dir="state")
    append(frun, rows([1]))
    frun.run(spec, "--once")
    frun.run(spec, "--once", "--no-state", code=2)
    (frun.folder / "out.jsonl").rename(frun.folder / "kept.jsonl")
    append(frun, rows([2]))
    frun.write("out.jsonl", "something else entirely")
    frun.run(spec, "--once", "--no-state")
    assert state_files(frun, "checkpoint")

    (frun.folder / "kept.jsonl").rename(frun.folder / "out.jsonl")
    frun.run(spec, "--once", "--no-state", "--fresh")
    assert (written(frun), state_files(frun, "checkpoint")) == ([1, 2], [])


@pytest.mark.parametrize("flag", ["--no-state", "--final"])
def test_flags_that_contradict_a_state_folder(frun: Runner, flag: str) -> None:
    assert flag in frun.run(copy_spec(STDIN), "--state-dir", "state", flag, code=2).stderr


def test_old_files_are_removed_and_foreign_ones_are_not(frun: Runner) -> None:
    notes = frun.write("state/journal-notes", "mine")
    for number in range(5):
        append(frun, rows([number]))
        frun.run(copy_spec(FOLLOWED, OUT), *KEPT)
    assert written(frun) == list(range(5))
    assert len(state_files(frun, "snapshot")) == len(state_files(frun, "checkpoint")) == 2
    assert len(state_files(frun, "journal")) <= 4
    assert notes.exists()


def test_once_leaves_windows_open_and_headers_single(frun: Runner) -> None:
    sql = """CREATE TABLE t (n BIGINT NOT NULL LATENESS 0);
        CREATE VIEW v WITH ('emit_final' = 'w') AS
        SELECT n / 10 AS w, COUNT(*) AS c FROM t GROUP BY 1;"""
    spec = copy_spec(FOLLOWED, OUT, sql)
    spec["connectors"][1]["format"] = {"name": "csv", "config": {"headers": True}}
    for numbers in [1, 2], [3, 11], [12, 25]:
        append(frun, rows(numbers))
        frun.run(spec, *KEPT)
    assert (frun.folder / "out.jsonl").read_text().splitlines()[1:] == ["0,3,1", "1,2,1"]


@pytest.mark.parametrize(
    ("old", "new", "difference"),
    [
        ("SELECT n FROM", "SELECT n + 1 AS n FROM", 'view "v"'),
        ("in.jsonl", "other.jsonl", 'input "t.file_input" has changed'),
        ("out.jsonl", "other.jsonl", 'output "v.file_output" has changed'),
        ('"name": "json"', '"name": "csv"', "has changed"),
    ],
)
def test_another_program_is_refused_until_fresh(
    frun: Runner, old: str, new: str, difference: str
) -> None:
    append(frun, rows([1]))
    frun.write("other.jsonl", "")
    spec = copy_spec(FOLLOWED, OUT)
    frun.run(spec, *KEPT)
    changed = json.loads(json.dumps(spec).replace(old, new))
    refusal = frun.run(changed, *KEPT, code=2).stderr
    assert difference in refusal
    assert "--fresh" in refusal
    assert written(frun) == [1]

    before = {path.name: path.read_bytes() for path in state_files(frun, "snapshot")}
    assert frun.run(changed, *KEPT, "--fresh", code=None).code in (0, 3)
    (aside,) = state_files(frun, "old")
    assert {path.name: path.read_bytes() for path in aside.glob("snapshot-*")} == before


def test_layout_order_and_tuning_may_change(frun: Runner) -> None:
    inputs = [from_file("t", "a.jsonl", name="a"), from_file("t", "in.jsonl", name="b")]
    output = {"view": "v", "transport": STDOUT}
    frun.write("a.jsonl", rows([1]))
    append(frun, rows([2]))
    frun.run({"sql": SUM_SQL, "connectors": [*inputs, output]}, *KEPT, "--workers", "1")
    append(frun, rows([4]))
    inputs[1]["max_batch_size"] = 5
    spec = {"sql": "-- A comment\n" + SUM_SQL.lower(), "connectors": [output, *inputs[::-1]]}
    result = frun.run(spec, *KEPT, "--workers", "3")
    assert result.records == [{"delete": {"n": 3}}, {"insert": {"n": 7}}]


def test_a_view_is_added_after_a_crash(frun: Runner) -> None:
    sql = """CREATE TABLE t (n BIGINT) WITH ('materialized' = 'true');
        CREATE VIEW v AS SELECT n FROM t;"""
    spec = copy_spec(FOLLOWED, sql=sql)
    crash_after(frun, spec, steps=4)
    spec["sql"] += "CREATE VIEW added AS SELECT SUM(n) AS n FROM t;"
    spec["connectors"].append({"view": "added", "transport": OUT})
    frun.run(spec, *KEPT)
    frun.run(spec, *KEPT)
    assert written(frun) == [6]


def test_an_error_in_sql_can_be_skipped_on_restart(frun: Runner) -> None:
    spec = copy_spec(
        FOLLOWED, OUT, "CREATE TABLE t (n INT); CREATE VIEW v AS SELECT 6 / n AS n FROM t;"
    )
    append(frun, rows([1]))
    frun.run(spec, *KEPT)
    append(frun, b"malformed\n" + rows([0, 2]))
    for _ in range(2):
        assert "division by zero" in frun.run(spec, *KEPT, code=1).stderr
    frun.run({**spec, "runtime": {"on_sql_error": "skip"}}, *KEPT, code=3)
    assert written(frun) == [6, 3]
    assert [reject["record"] for reject in frun.rejects()].count("malformed") == 1
    frun.run(spec, *KEPT)


@pytest.mark.parametrize("kind", ["snapshot", "checkpoint"])
def test_damage_falls_back_to_the_last_good_snapshot(frun: Runner, kind: str) -> None:
    spec = copy_spec(FOLLOWED, OUT)
    for number in range(2):
        append(frun, rows([number]))
        frun.run(spec, *KEPT)
    flip_byte(state_files(frun, kind)[-1], -1)
    append(frun, rows([2]))
    assert "damaged" in frun.run(spec, *KEPT).stderr
    assert written(frun) == [0, 1, 2]
    assert frun.run(spec, *KEPT, "--quiet").stderr == ""


@pytest.mark.parametrize("kind", ["snapshot", "checkpoint", "journal"])
@pytest.mark.parametrize("damage", ["flipped", "removed"])
def test_other_damage_stops_the_run(frun: Runner, kind: str, damage: str) -> None:
    spec = copy_spec(FOLLOWED)
    crash_after(frun, spec, steps=6)
    (path,) = state_files(frun, kind)
    if damage == "removed":
        path.unlink()
    else:
        flip_byte(path, path.stat().st_size // 2)
    result = frun.run(spec, *KEPT, code=1)
    assert "is damaged" in result.stderr
    assert result.lines == []


def test_a_torn_end_of_the_journal_is_no_damage(frun: Runner) -> None:
    spec = copy_spec(FOLLOWED)
    crash_after(frun, spec, steps=3)
    (journal,) = state_files(frun, "journal")
    journal.write_bytes(journal.read_bytes()[:-5])
    result = frun.run(spec, *KEPT, "--quiet")
    assert (inserted(result.lines), result.stderr) == ([0, 1, 2], "")


def test_a_file_that_changed_before_its_replay_stops_the_run(frun: Runner) -> None:
    spec = copy_spec(transport("file_input", path="in.jsonl"))
    append(frun, rows(range(5)))
    run = frun.start(spec, "--state-dir", "state")
    run.wait_for_lines(5)
    run.stop(signal.SIGKILL, code=-signal.SIGKILL)
    frun.write("in.jsonl", rows([0, 1, 7, 3, 4]))
    assert "in.jsonl has changed" in frun.run(spec, *KEPT, code=1).stderr


def test_a_replay_does_not_depend_on_how_the_spec_is_named(frun: Runner) -> None:
    spec = copy_spec(transport("file_input", path="in.jsonl"))
    append(frun, rows(range(5)))
    run = frun.start(spec, "--state-dir", "state")
    run.wait_for_lines(5)
    run.stop(signal.SIGKILL, code=-signal.SIGKILL)
    append(frun, rows([5]))
    assert inserted(frun.command("pipeline.json", *KEPT).lines) == list(range(6))


def test_an_output_file_that_lost_changes_stops_the_run(frun: Runner) -> None:
    append(frun, rows([1]))
    frun.run(copy_spec(FOLLOWED, OUT), *KEPT)
    (frun.folder / "out.jsonl").unlink()
    assert "no longer holds" in frun.run(copy_spec(FOLLOWED, OUT), *KEPT, code=1).stderr


def test_the_rejects_file_may_be_emptied(frun: Runner) -> None:
    append(frun, rows([1]) + b"first\n")
    frun.run(named(copy_spec(FOLLOWED)), *KEPT, code=3)
    (frun.folder / "demo.rejects.jsonl").unlink()
    append(frun, b"second\n")
    frun.run(named(copy_spec(FOLLOWED)), *KEPT, code=3)
    (reject,) = frun.rejects()
    assert reject["position"].endswith("in.jsonl:3")


BID_SQL = """CREATE TABLE t (auction BIGINT, bidder BIGINT, price BIGINT, channel VARCHAR,
    url VARCHAR, date_time TIMESTAMP, extra VARCHAR); CREATE VIEW v AS SELECT price AS n FROM t;"""
BIDS = {
    "events": 30_000,
    "threads": 1,
    "max_step_size_per_thread": 50,
    "batch_size_per_thread": 50,
}


@pytest.mark.parametrize(
    ("source", "sql"),
    [
        (transport("nexmark", table="bid", options=BIDS), BID_SQL),
        (
            transport("datagen", plan=[{"limit": 30_000}], transaction_size=50),
            copy_spec(STDIN)["sql"],
        ),
    ],
    ids=["nexmark", "datagen"],
)
def test_generators_go_on(frun: Runner, source: dict[str, Any], sql: str) -> None:
    connectors = [{"table": "t", "transport": source}, {"view": "v", "transport": OUT}]
    spec = {"sql": sql, "connectors": connectors}
    frun.run(spec, "--once")
    expected = written(frun)
    for signal_number in signal.SIGTERM, signal.SIGKILL:
        run = frun.start(spec, *KEPT, "--print", "v")
        run.wait_for_lines(1)
        run.stop(signal_number, code=None)
    frun.run(spec, *KEPT)
    assert written(frun) == expected


def test_a_random_seed_is_kept(frun: Runner) -> None:
    plan = {"limit": 3, "fields": {"n": {"strategy": "uniform"}}}
    source = {"table": "t", "transport": transport("datagen", plan=[plan])}
    spec = {**copy_spec(STDIN), "connectors": [source, {"view": "v", "transport": STDOUT}]}
    run = frun.start(spec, "--state-dir", "state")
    before = run.wait_for_lines(3)
    run.stop(signal.SIGKILL, code=-signal.SIGKILL)
    assert frun.run(spec, *KEPT).lines == before


def test_state_of_format_version_1_opens(frun: Runner) -> None:
    """A snapshot and a journal that a kill left; see the README beside them."""
    shutil.unpack_archive(REPOSITORY / "tests/fixtures/state-v1/killed.tar.gz", frun.folder)
    spec = frun.folder / "stateful.json"
    for table in stateful.FORMATS:
        with (frun.folder / f"{table}.in").open("ab") as file:
            file.write((frun.folder / f"{table}.rest").read_bytes())

    def results() -> dict[str, Any]:
        files = frun.folder.glob("*.out")
        return {file.name: stateful.contents(file.read_bytes().splitlines()) for file in files}

    assert "damaged" not in frun.run(spec, "--once", code=3).stderr
    resumed = results()
    frun.run(spec, "--once", "--fresh", code=3)
    assert resumed == results()
    assert all(resumed.values())


def test_a_secret_that_the_sql_reads_never_reaches_the_state(frun):
    sql = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT n FROM t WHERE PARAM('KEY') <> '';"
    spec = copy_spec(FOLLOWED, sql=sql) | {"parameters": {"KEY": {"secret": True}}}
    append(frun, rows([1]))
    secret = ("--set", "KEY=it's hidden")
    errors = frun.run(spec, *KEPT, *secret, code=2).stderr
    assert "the secret parameter KEY would be written to the state folder" in errors
    assert not (frun.folder / "state").exists()
    assert inserted(frun.run(spec, "--once", *secret).lines) == [1]


def test_a_path_that_changes_within_a_secret_is_refused(frun: Runner) -> None:
    spec = copy_spec(transport("file_input", path="${SOURCE}.jsonl"), sql=SUM_SQL)
    spec["parameters"] = {"SOURCE": {"secret": True}, "PASSWORD": {"secret": True}}
    frun.write("first.jsonl", rows([1]))
    frun.write("other.jsonl", rows([1]))

    def run(source: str, password: str, code: int = 0) -> str:
        flags = ("--set", f"SOURCE={source}", "--set", f"PASSWORD={password}")
        return frun.run(spec, *KEPT, *flags, code=code).stderr

    run("first", "jsonl")
    run("first", "a password that is no part of the path")
    errors = run("other", "jsonl", code=2)
    assert 'input "t.file_input" has changed' in errors
    assert "first." not in errors and "other." not in errors
