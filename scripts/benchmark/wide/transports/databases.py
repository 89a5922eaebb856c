"""PostgreSQL's change capture, upserts and deletes; and the tests' stand-in for Kinetica."""

import subprocess
from functools import partial
from pathlib import Path

from benchmark import product, usage
from benchmark.errors import BenchmarkError
from benchmark.postgres import Server
from benchmark.product import table_input, view_output
from benchmark.wide.transports.trial import COLUMNS, COPY_SQL, TOTALS, Case, Trial
from support.kinetica import Kinetica

NAMES = "k, g, hot, s, x, d, date_time"
# Each takes the rows of `staged` into `t`.
IN_ONE_TRANSACTION = "INSERT INTO t TABLE staged"
ONE_BY_ONE = """DO $$ DECLARE one staged; BEGIN FOR one IN TABLE staged LOOP
    INSERT INTO t VALUES (one.*); COMMIT; END LOOP; END $$"""
UPSERT = f"""INSERT INTO t TABLE staged ON CONFLICT (id)
    DO UPDATE SET ({NAMES}) = ({", ".join(f"excluded.{name}" for name in NAMES.split(", "))})"""
DELETE = "DELETE FROM t USING staged WHERE t.id = staged.id"


def with_empty_table(trial: Trial) -> Server:
    server = trial.servers.postgres
    server.psql(
        "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots",
        "DROP PUBLICATION IF EXISTS changes",
        "DROP TABLE IF EXISTS t",
        f"CREATE TABLE t ({COLUMNS.replace('DOUBLE', 'FLOAT8')})",
        "ALTER TABLE t REPLICA IDENTITY FULL",
        "CREATE PUBLICATION changes FOR TABLE t",
    )
    return server


def with_loaded_table(trial: Trial) -> Server:
    server = with_empty_table(trial)
    load = f"\\copy t FROM '{trial.table.plain()}' CSV"
    server.psql(load, "ALTER TABLE t ADD PRIMARY KEY (id)", "VACUUM ANALYZE t", "CHECKPOINT")
    return server


def through_staging(server: Server, rows: Path, *statements: str) -> None:
    server.psql(
        "CREATE TEMP TABLE staged (LIKE t)", f"\\copy staged FROM '{rows}' CSV", *statements
    )


def capture(server: Server) -> product.Connector:
    config = {"uri": server.uri, "publication": "changes", "source_table": "t"}
    return table_input("t", "postgres_cdc_input", None, **config)


def snapshot(trial: Trial) -> float:
    return trial.add_up(capture(with_loaded_table(trial)), "--state-dir=state").wall_seconds


def copy_out(trial: Trial) -> float:
    return usage.seconds_of(partial(with_loaded_table(trial).psql, "\\copy t TO /dev/null"))


def write_backlog(server: Server, trial: Trial, inserts: str) -> None:
    unsynced = "SET synchronous_commit = off"
    through_staging(server, trial.table.plain(), unsynced, inserts, "CHECKPOINT")


def catch_up(inserts: str, trial: Trial) -> float:
    """A first run makes the slot, and the one that is timed reads what was written since."""
    server = with_empty_table(trial)
    product.run_command(
        trial.folder, [trial.totals_spec(capture(server)), "--once", "--state-dir=state"]
    )
    write_backlog(server, trial, inserts)
    return trial.add_up(capture(server), "--state-dir=state").wall_seconds


def receive_log(inserts: str, trial: Trial) -> float:
    server = with_empty_table(trial)
    server.psql("SELECT pg_create_logical_replication_slot('peer', 'pgoutput')")
    write_backlog(server, trial, inserts)
    command = ["pg_recvlogical", f"--dbname={server.uri}", "--slot=peer", "--start", "--no-loop"]
    command += ["--option=proto_version=1", "--option=publication_names=changes"]
    command += [f"--endpos={server.psql('SELECT pg_current_wal_lsn()')}", "--fsync-interval=0"]
    return usage.seconds_of(lambda: subprocess.run([*command, "--file=/dev/null"], check=True))


def write_changes(trial: Trial, changes: Path, contents: Path, has_weights: bool) -> float:
    server, source = with_loaded_table(trial), table_input("t", "file_input", "csv", path=changes)
    source["format"]["config"] = {"weights": has_weights}
    sink = view_output("v", "postgres_output", None, uri=server.uri, table="t") | {"index": "by_id"}
    spec = product.write_spec(
        trial.folder, f"{COPY_SQL}; CREATE INDEX by_id ON v (id)", [source, sink]
    )
    seconds = product.run_once(spec).wall_seconds
    trial.expect_totals(server.psql(TOTALS), trial.table.reader(contents))
    return seconds


def upserts(trial: Trial) -> float:
    return write_changes(trial, trial.table.after_upserts(), trial.table.after_upserts(), False)


def deletes(trial: Trial) -> float:
    return write_changes(trial, trial.table.deletes(), trial.table.after_deletes(), True)


def staged_upserts(trial: Trial) -> float:
    server, rows = with_loaded_table(trial), trial.table.after_upserts()
    return usage.seconds_of(lambda: through_staging(server, rows, UPSERT))


def staged_deletes(trial: Trial) -> float:
    server, rows = with_loaded_table(trial), trial.table.doomed()
    return usage.seconds_of(lambda: through_staging(server, rows, "ANALYZE staged", DELETE))


def kinetica(trial: Trial) -> float:
    """Into the stand-in and out again. Nearly all the time is its own, so our CPU time counts."""
    server = Kinetica()
    try:
        # It encodes the whole table for each page.
        server.page_size = trial.table.rows
        sink = {"view": "v", "transport": server.output("t")}
        writing = product.run_once(
            product.write_spec(trial.folder, COPY_SQL, [trial.from_file(), sink])
        )
        reading = trial.add_up({"table": "t", "transport": server.input("t", mode="snapshot")})
    finally:
        server.stop()
    if server.faults:
        raise BenchmarkError(f"the stand-in for Kinetica found a fault: {server.faults[0]}")
    return writing.cpu_seconds + reading.cpu_seconds


def backlog(inserts: str, divisor: int) -> Case:
    return Case(
        partial(catch_up, inserts), "`pg_recvlogical`", partial(receive_log, inserts), divisor
    )


CASES = {
    "postgres-snapshot": Case(snapshot, "`\\copy`", copy_out, 4),
    "postgres-log": backlog(IN_ONE_TRANSACTION, 10),
    "postgres-log-small": backlog(ONE_BY_ONE, 20),
    "postgres-upserts": Case(upserts, "`\\copy`, then one statement", staged_upserts, 10),
    "postgres-deletes": Case(deletes, "`\\copy`, then one statement", staged_deletes, 10),
    "kinetica-cpu": Case(kinetica, divisor=20),
}
