"""What requests, pauses and transactions do to a run, and to the runs after it."""

import gzip
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

from support.api import Server, eventually, serve
from support.broker import Broker
from support.runner import Runner
from support.specs import from_file, from_stdin, inserted, rows, to_stdout, transport

SQL = """
CREATE TABLE t (n INT);
CREATE MATERIALIZED VIEW c AS SELECT COUNT(*) AS n FROM t;
"""
TO_FILE = {"view": "c", "transport": transport("file_output", path="c.csv")}


def count(server: Server) -> int:
    return server.query("SELECT n FROM c")[0]["n"]


def counts_written(frun: Runner) -> list[int]:
    lines = (frun.folder / "c.csv").read_text().splitlines()
    return [int(line.removesuffix(",1")) for line in lines if line.endswith(",1")]


def first_input(server: Server) -> dict[str, Any]:
    return server.get("stats").json["inputs"][0]["metrics"]


def kill(server: Server) -> None:
    server.process.stop(signal.SIGKILL, code=None)


def commit(server: Server) -> None:
    server.post("commit_transaction")
    eventually(lambda: server.totals()["transaction_status"] == "NoTransaction")


def test_a_large_request_is_one_step_and_its_rejects_have_lines(frun: Runner) -> None:
    server = serve(frun, SQL, connectors=[TO_FILE], workers=2)
    count(server)
    lines = [f"{n:<99}\n" for n in range(100_000)]
    lines[77_776] = "bad\n"
    answer = server.post("ingress/t", "n\n" + "".join(lines), status=400)
    assert [error["position"] for error in answer.json["details"]["errors"]] == ["request:77778"]
    server.process.stop()
    assert counts_written(frun) == [0, 99_999]


def test_a_replay_reads_requests_with_their_options_and_repeats_no_reject(frun: Runner) -> None:
    sql = "CREATE TABLE t (n INT, s VARCHAR) WITH ('materialized' = 'true');"
    server = serve(frun, sql)
    server.post("ingress/t", "1;é\n".encode("latin-1"), delimiter=";", encoding="latin1")
    server.push("t", {"k": 2}, columns='[{"target": "n", "source": "k"}]')
    token = server.push("t", {"n": 3}, {"n": "x"}, status=400).json["details"]["token"]
    kill(server)

    server = serve(frun, sql)
    assert server.query("SELECT * FROM t ORDER BY n") == [
        {"n": 1, "s": "é"},
        {"n": 2, "s": None},
        {"n": 3, "s": None},
    ]
    assert [reject["connector"] for reject in frun.rejects()] == ["t.ingress"]
    eventually(lambda: server.get("completion_status", token=token).json["status"] == "complete")


def test_bad_requests_never_stop_the_run(frun: Runner) -> None:
    server = serve(frun, SQL)
    details = server.post("ingress/t", "1,2,3\n" * 500, status=400).json["details"]
    assert (details["num_errors"], len(details["errors"])) == (500, 100)
    server.post("ingress/t", b"Obj\x01\x02", format="avro", status=400)
    assert "none was applied" in server.post("ingress/t", "1\nx\n" * 2**20, status=400).text
    server.post("ingress/t", "")
    server.push("t", {"n": 1})
    assert count(server) == 1


def test_bad_records_late_in_a_body_take_little_memory_and_are_all_kept(frun: Runner) -> None:
    good, bad = 10_000, 150_000
    server = serve(frun, SQL)
    server.post("ingress/t", "1\n" * good)
    before = server.process.peak_memory()
    details = server.post("ingress/t", "1\n" * good + "x\n" * bad, status=400).json["details"]
    server.process.check_memory(before + 200 * bad)
    assert (details["num_accepted"], details["num_errors"]) == (good, bad)
    assert first_input(server)["num_parse_errors"] == bad
    assert [reject["position"] for reject in frun.rejects()] == [
        f"request:{good + line + 1}" for line in range(bad)
    ]


def test_each_client_hears_of_its_own_rows_that_the_table_refuses(frun: Runner) -> None:
    sql = """CREATE TABLE t (n INT NOT NULL PRIMARY KEY LATENESS 5) WITH ('append_only' = 'true');
        CREATE MATERIALIZED VIEW c AS SELECT COUNT(*) AS n FROM t;"""
    server = serve(frun, sql, workers=2)
    server.post("ingress/t", "100\n101\n")
    server.post("pause", status=202)
    bodies = ["102\n100\n", "103\n", "x\n104\n3\n"]
    with ThreadPoolExecutor(len(bodies)) as pool:
        sent = [pool.submit(server.post, "ingress/t", body, status=None) for body in bodies]
        eventually(lambda: first_input(server)["buffered_bytes"] == len("".join(bodies)))
        server.post("resume", status=202)
        repeated, clean, late = (request.result() for request in sent)

    assert (repeated.status, clean.status, late.status) == (400, 200, 400)
    for answer, expected, reason in [
        (repeated, [("request:2", "100")], "has a row with this key"),
        (late, [("request:1", "x"), ("request:3", "3")], "the row is late"),
    ]:
        details = answer.json["details"]
        errors = details["errors"]
        assert [(error["position"], error["invalid_text"]) for error in errors] == expected
        assert reason in errors[-1]["description"]
        assert (details["num_accepted"], details["num_errors"]) == (1, len(expected))
    assert count(server) == 5
    assert first_input(server)["num_parse_errors"] == len(frun.rejects()) == 3


def test_a_delete_is_refused_only_where_it_was_ruled_out(frun: Runner) -> None:
    delete = {"delete": {"n": 1}}
    frun.write("t.json", rows([1, 2]))
    server = serve(frun, SQL, "--no-state", connectors=[from_file("t", "t.json")])
    assert "'append_only' = 'false'" in server.push("t", delete, status=400).text

    # A pipe shows only while running that it holds plain objects.
    server = serve(frun, SQL, "--no-state", connectors=[from_stdin("t")])
    server.process.send(rows([1, 2]))
    eventually(lambda: count(server) == 2)
    server.push("t", delete, {"delete": {"n": 9}})
    assert count(server) == 1


def test_state_that_has_ruled_out_deletes_refuses_them_later(frun: Runner) -> None:
    connectors = [from_stdin("t"), TO_FILE]
    spec = {"name": "shop", "sql": SQL, "connectors": connectors}
    frun.run(spec, "--state-dir", "state", stdin=rows([1, 2]))
    server = serve(frun, SQL, "--state-dir", "state", connectors=connectors)
    assert "'append_only' = 'false'" in server.push("t", {"delete": {"n": 1}}, status=400).text
    assert count(server) == 2


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_an_open_transaction_outlasts_the_process(frun: Runner, ending: signal.Signals) -> None:
    frun.write("t.json", rows(range(10)))
    connectors = [from_file("t", "t.json", name="f", paused=True, max_batch_size=3), TO_FILE]
    server = serve(frun, SQL, connectors=connectors)
    count(server)
    number = server.post("start_transaction").json["transaction_id"]
    server.post("tables/t/connectors/f/start")
    answer = server.push("t", {"n": 1}, {"n": "x"}, status=400)
    token = answer.json["details"]["token"]
    eventually(lambda: first_input(server)["end_of_input"])
    server.process.stop(ending, code=None)

    spec = {"name": "shop", "sql": SQL, "connectors": connectors}
    refused = frun.run(spec, "--once", "--state-dir", ".feldera-run/shop", code=1)
    assert "transaction 1 is still open" in refused.stderr

    server = serve(frun, SQL, connectors=connectors)
    assert (server.totals()["transaction_id"], count(server)) == (number, 0)
    assert server.get("completion_status", token=token).json["status"] == "inprogress"
    server.post("tables/t/connectors/f/start")
    server.push("t", {"n": 2})
    eventually(lambda: first_input(server)["end_of_input"])
    commit(server)
    eventually(lambda: server.get("completion_status", token=token).json["status"] == "complete")
    kill(server)

    server = serve(frun, SQL, connectors=connectors)
    assert count(server) == 12
    server.process.stop()
    assert counts_written(frun) == [0, 12]
    assert len(frun.rejects()) == 1


def test_without_state_a_stop_commits_the_transaction(frun: Runner) -> None:
    server = serve(frun, SQL, "--no-state", connectors=[TO_FILE])
    count(server)
    server.post("start_transaction")
    server.push("t", {"n": 1})
    server.push("t", {"n": 2})
    assert "committing" in server.process.stop().stderr
    assert counts_written(frun) == [0, 2]


def test_a_checkpoint_waits_for_the_commit(frun: Runner) -> None:
    server = serve(frun, SQL)
    server.post("start_transaction")
    server.push("t", {"n": 1})
    number = server.post("checkpoint").json["checkpoint_sequence_number"]
    count(server)
    assert server.get("checkpoint_status").json["success"] != number
    commit(server)
    eventually(lambda: server.get("checkpoint_status").json["success"] == number)


def test_a_full_transaction_refuses_more_and_still_commits(frun: Runner) -> None:
    server = serve(frun, SQL, "--no-state", max_memory="640MiB")
    server.post("start_transaction")
    body = "1" + "\n" * (41 << 20)
    server.post("ingress/t", body, format="json", status=400)
    server.post("ingress/t", body, format="json", status=400)
    assert "commit it" in server.push("t", {"n": 1}, status=409).text
    commit(server)
    server.push("t", {"n": 1})
    assert count(server) == 1


def test_a_stop_in_a_pause_leaves_a_file_for_later_but_delivers_a_pipe(frun: Runner) -> None:
    log = frun.write("t.json", b"")
    followed = {"table": "t", "transport": transport("file_input", path="t.json", follow=True)}
    connectors = [followed, from_stdin("t"), TO_FILE]
    server = serve(frun, SQL, connectors=connectors)
    server.process.send(rows([0]))
    eventually(lambda: count(server) == 1)
    server.post("pause", status=None)
    log.write_bytes(rows([1, 2]))
    server.process.send(rows([3]))
    eventually(lambda: server.totals()["buffered_input_records"] >= 2)
    eventually(lambda: server.get("stats").json["inputs"][1]["metrics"]["buffered_bytes"])
    assert count(server) == 1
    server.process.stop()
    assert counts_written(frun)[-1] == 2

    server = serve(frun, SQL, connectors=connectors)
    eventually(lambda: count(server) == 4)


def test_a_paused_file_does_not_hold_up_other_inputs(frun: Runner) -> None:
    frun.write("a.json", rows([1]))
    frun.write("b.json.gz", gzip.compress(rows([2, 3])))
    connectors = [from_file("t", "a.json"), from_file("t", "b.json.gz", name="b", paused=True)]
    server = serve(frun, SQL, "--once", connectors=[*connectors, TO_FILE])
    server.push("t", {"n": 4})
    eventually(lambda: count(server) == 2)
    assert not server.totals()["pipeline_complete"]
    server.post("tables/t/connectors/b/start")
    server.process.wait()
    assert counts_written(frun)[-1] == 4


def test_a_replay_rereads_the_file_of_a_paused_connector(frun: Runner) -> None:
    frun.write("t.json", rows(range(20_000)))
    connector = from_file("t", "t.json", name="f", paused=True, max_queued_bytes=10_000)
    server = serve(frun, SQL, connectors=[connector])
    server.post("tables/t/connectors/f/start")
    eventually(lambda: count(server) == 20_000)
    kill(server)
    assert count(serve(frun, SQL, connectors=[connector])) == 20_000


def test_a_connector_that_nothing_can_resume_is_left_out_of_a_batch(frun: Runner) -> None:
    frun.write("a.json", rows([1]))
    connectors = [from_file("t", "a.json"), from_file("t", "a.json", name="b", paused=True)]
    result = frun.run({"sql": SQL, "connectors": [*connectors, to_stdout("c")]}, "--once")
    assert inserted(result.lines) == [1]
    assert "connector b is paused" in result.stderr


def test_a_token_waits_for_a_slow_output(frun: Runner) -> None:
    fifo = frun.folder / "out"
    os.mkfifo(fifo)
    with os.fdopen(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        sql = "CREATE TABLE t (n INT); CREATE VIEW v AS SELECT REPEAT('x', n) AS s FROM t;"
        output = {"view": "v", "transport": transport("file_output", path="out")}
        server = serve(frun, sql, connectors=[output])
        token = server.push("t", {"n": 4_000_000}).json["token"]
        assert server.get("completion_status", token=token).json["status"] == "inprogress"
        totals = server.totals()
        assert (totals["total_processed_records"], totals["total_completed_records"]) == (1, 0)
        os.set_blocking(reader.fileno(), True)
        assert len(reader.readline()) > 4_000_000
        eventually(
            lambda: server.get("completion_status", token=token).json["status"] == "complete"
        )
        assert server.totals()["pipeline_complete"]


def test_a_commit_that_fails_in_sql_can_be_made_again(frun: Runner) -> None:
    sql = SQL + "CREATE MATERIALIZED VIEW q AS SELECT 10 / n AS q FROM t;"
    server = serve(frun, sql)
    server.post("start_transaction")
    server.push("t", {"n": 0}, {"n": 5})
    server.post("commit_transaction")
    server.process.wait(code=1)

    server = serve(frun, sql, on_sql_error="skip")
    commit(server)
    assert (count(server), server.query("SELECT * FROM q")) == (2, [{"q": 2}])
    assert len(frun.rejects()) == 1


def test_requests_have_a_waterline_of_their_own_through_a_crash(frun: Runner) -> None:
    sql = """
    CREATE TABLE t (n INT NOT NULL LATENESS 5);
    CREATE MATERIALIZED VIEW c AS SELECT COUNT(*) AS n FROM t;
    """
    server = serve(frun, sql)
    server.push("t", {"n": 100}, {"n": 101})
    kill(server)
    server = serve(frun, sql)
    server.push("t", {"n": 97}, {"n": 3}, status=400)
    assert count(server) == 3
    assert ["late" in reject["reason"] for reject in frun.rejects()] == [True]


def test_lag_counts_what_a_generator_has_yet_to_make(frun: Runner) -> None:
    plan = [{"limit": 1000, "rate": 100}]
    generator = {"table": "t", "transport": transport("datagen", plan=plan)}
    server = serve(frun, SQL, "--no-state", connectors=[generator])
    assert 0 < eventually(lambda: first_input(server).get("lag_records")) < 1000


def test_lag_counts_the_messages_that_a_topic_still_holds(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic()
    kafka.produce(topic, rows(range(500)).splitlines())
    settings = {"topic": topic, "start_from": "earliest", "bootstrap.servers": kafka.address}
    connector = {"table": "t", "transport": transport("kafka_input", **settings)}
    server = serve(frun, SQL, "--no-state", connectors=[{**connector, "max_queued_records": 5}])
    eventually(lambda: count(server) == 500 and first_input(server)["lag_records"] == 0)
    server.post("pause", status=None)
    kafka.produce(topic, rows(range(100)).splitlines(), {"linger.ms": 200})
    eventually(lambda: 50 <= first_input(server)["lag_records"] <= 100)
    server.post("resume", status=None)
    eventually(lambda: count(server) == 600 and first_input(server)["lag_records"] == 0)


@pytest.mark.parametrize(
    ("runtime", "message"),
    [
        ({"listen": "0.0.0.0:8080"}, "needs a token"),
        ({"listen": "::1:8080"}, "HOST:PORT"),
        ({"listen": "127.0.0.1:70000"}, "HOST:PORT"),
        ({"token": "two words"}, "one word"),
        ({"tls_key": "key.pem"}, "both a certificate and a key"),
        ({"max_body_bytes": "2GiB"}, "at most 1GiB"),
    ],
)
def test_bad_settings_are_refused(frun: Runner, runtime: dict[str, Any], message: str) -> None:
    spec = frun.spec({"sql": SQL, "runtime": runtime})
    result = frun.command("check", spec, code=2)
    assert message in result.stderr
    assert "two words" not in result.stderr
