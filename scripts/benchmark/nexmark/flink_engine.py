"""Nexmark on Flink SQL, in streaming mode, in one JVM on this machine."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from benchmark import machine, product, usage
from benchmark.nexmark.dataset import Dataset
from benchmark.nexmark.workload import LATENESS, Query, create_table, rewrite
from benchmark.usage import Usage

WARM_UP_EVENTS = 1_000_000
LOOPBACK = "127.0.0.1"

JVM_OPTIONS = "-XX:+UseParallelGC -XX:+UseTransparentHugePages -XX:+AlwaysPreTouch"

SETTINGS = {
    "execution.runtime-mode": "streaming",
    "pipeline.object-reuse": "true",
    "state.backend.type": "hashmap",
    "table.exec.mini-batch.allow-latency": "2 s",
    "table.exec.mini-batch.size": "50000",
    "table.optimizer.distinct-agg.split.enabled": "false",
    "jobmanager.bind-host": LOOPBACK,
    "jobmanager.rpc.address": LOOPBACK,
    "rest.address": LOOPBACK,
    "rest.bind-address": LOOPBACK,
    "taskmanager.bind-host": LOOPBACK,
    "taskmanager.host": LOOPBACK,
}

# From Feldera's dialect to Flink's.
REWRITES = {
    r"\bVARCHAR\b": "STRING",
    r"\bTIMESTAMP\b": "TIMESTAMP(3)",
    r"FORMAT_TIMESTAMP\('%H:%M', (\w+(\(\w+\))?)\)": r"DATE_FORMAT(\1, 'HH:mm')",
    r"FORMAT_TIMESTAMP\('%Y-%m-%d', (\w+)\)": r"DATE_FORMAT(\1, 'yyyy-MM-dd')",
    r"SPLIT_PART\((\w+, '.'), (\d)\)": r"SPLIT_INDEX(\1, \2 - 1)",
    r"(SESSION\(TABLE \w+)(, DESCRIPTOR\(\w+\)), DESCRIPTOR\((\w+)\)": r"\1 PARTITION BY \3\2",
}
# It has no OVER on rows that can be deleted.
LACKS = {"q6"}


def translate(sql: str) -> str:
    return rewrite(sql, REWRITES)


def declare_table(table: str, query: Query) -> str:
    watermark = f", WATERMARK FOR date_time AS date_time - {LATENESS}" if query.has_windows else ""
    return translate(create_table(table)).removesuffix(")") + f"{watermark})"


def settings_for(query: Query) -> dict[str, str]:
    return SETTINGS | {
        "parallelism.default": str(machine.cores()),
        # Mini-batches speed aggregates up, and slow a plain join down.
        "table.exec.mini-batch.enabled": str("GROUP BY" in query.sql).lower(),
    }


@contextmanager
def started(heap_gib: int) -> Iterator[Callable[[Query, Dataset], Usage]]:
    """PyFlink allows this once in the life of a process."""
    with product.working_folder() as scratch, closing(Jvm(heap_gib, scratch)) as jvm:
        yield jvm.measure


class Jvm:
    def __init__(self, heap_gib: int, scratch: Path) -> None:
        # Without this, PyFlink listens on every interface for Python workers.
        os.environ["_python_worker_execution_mode"] = "process"  # noqa: SIM112
        os.environ["FLINK_LOG_DIR"] = str(scratch)
        os.environ["JVM_ARGS"] = (
            f"{JVM_OPTIONS} -Xms{heap_gib}g -Xmx{heap_gib}g -Djava.io.tmpdir={scratch}"
        )
        from pyflink.java_gateway import get_gateway

        self._gateway = get_gateway()
        self._java = self._gateway.jvm.java.lang
        management = self._java.management.ManagementFactory
        self._pid = int(self._java.ProcessHandle.current().toString())
        pools = management.getMemoryPoolMXBeans()
        self._heap_pools = [pool for pool in pools if pool.getType().name() == "HEAP"]
        self._warmed_up: set[tuple[Query, Dataset]] = set()

    def measure(self, query: Query, dataset: Dataset) -> Usage:
        """The job's cost, less that of starting it: the cost of the same job on empty files."""
        if (query, dataset) not in self._warmed_up:
            self._run_job(query, dataset.sample(WARM_UP_EVENTS))
            self._warmed_up.add((query, dataset))
        start_up = self._run_job(query, dataset.sample(0))
        whole = self._run_job(query, dataset)
        return Usage(
            max(whole.wall_seconds - start_up.wall_seconds, 0.001),
            max(whole.cpu_seconds - start_up.cpu_seconds, 0),
            whole.peak_bytes,
        )

    def close(self) -> None:
        self._gateway.shutdown()
        # Left alone, the JVM would take seconds to notice.
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)

    def _run_job(self, query: Query, dataset: Dataset) -> Usage:
        from pyflink.common import Configuration
        from pyflink.table import EnvironmentSettings, TableDescriptor, TableEnvironment

        configuration = Configuration()
        for key, value in settings_for(query).items():
            configuration.set_string(key, value)
        settings = EnvironmentSettings.new_instance().with_configuration(configuration).build()
        flink = TableEnvironment.create(settings)
        for table in query.tables:
            path = str(dataset.folder / table).replace("'", "''")
            flink.execute_sql(
                f"{declare_table(table, query)} WITH ('connector' = 'filesystem', "
                f"'path' = '{path}', 'format' = '{dataset.data_format}')"
            )
        answer = flink.sql_query(translate(query.sql))

        self._java.System.gc()
        for pool in self._heap_pools:
            pool.resetPeakUsage()
        cpu_before = usage.cpu_seconds(self._pid)
        job = answer.execute_insert(TableDescriptor.for_connector("blackhole").build())
        result = job.get_job_client().get_job_execution_result().result()
        return Usage(
            result.get_net_runtime() / 1000,
            usage.cpu_seconds(self._pid) - cpu_before,
            sum(pool.getPeakUsage().getUsed() for pool in self._heap_pools),
        )
