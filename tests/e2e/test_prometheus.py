"""A real Prometheus scrapes /metrics."""

import json
import re
import subprocess
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

import pytest

from support.api import NAME, eventually, order, serve
from support.runner import REPOSITORY, TIMEOUT_SECS, Runner
from support.specs import transport

TOKEN = "a-token-for-the-scraper"
# Prometheus must get this back as it is.
OUTPUT = 'out"} 1\nfake{a="\\'


@pytest.fixture(scope="module")
def programs() -> Path:
    return Path(subprocess.check_output([REPOSITORY / "scripts/prometheus"], text=True).strip())


def samples(port: int, query: str) -> list[tuple[dict[str, str], float]]:
    with closing(HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_SECS)) as connection:
        connection.request("GET", f"/api/v1/query?{urlencode({'query': query})}")
        results = json.load(connection.getresponse())["data"]["result"]
    return [(result["metric"], float(result["value"][1])) for result in results]


def test_prometheus_scrapes_the_metrics(frun: Runner, programs: Path) -> None:
    output = {"view": "totals", "name": OUTPUT, "transport": transport("file_output", path="out")}
    server = serve(frun, connectors=[output], env={"FELDERA_RUN_TOKEN": TOKEN})
    server.headers["Authorization"] = f"Bearer {TOKEN}"
    server.push("orders", order(1), order(2), {"id": "three"}, status=400)
    eventually(lambda: server.totals()["total_completed_records"] == 2)

    lint = [programs / "promtool", "check", "metrics"]
    subprocess.run(lint, input=server.get("/metrics").body, check=True)

    job = {
        "job_name": "pipeline",
        "scrape_interval": "500ms",
        "authorization": {"credentials": TOKEN},
        "static_configs": [{"targets": [f"127.0.0.1:{server.port}"]}],
    }
    frun.write("prometheus.yml", json.dumps({"scrape_configs": [job]}))
    log = frun.folder / "prometheus.log"
    command = [programs / "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]
    with log.open("w") as errors:
        prometheus = subprocess.Popen(
            [*command, "--web.listen-address=127.0.0.1:0"], cwd=frun.folder, stderr=errors
        )
    try:
        eventually(lambda: "Server is ready" in log.read_text() or prometheus.poll() is not None)
        listening = re.search(r'"Listening on" address=127.0.0.1:(\d+)', log.read_text())
        assert listening, log.read_text()
        port = int(listening[1])
        assert eventually(lambda: samples(port, "up"))[0][1] == 1

        def value(name: str) -> float:
            ((labels, number),) = samples(port, name)
            assert labels["pipeline"] == NAME
            return number

        assert value("records_processed_total") == 2
        assert value("input_connector_errors_parse_total") == 1
        assert value("pipeline_running") == 1
        assert value("process_resident_memory_bytes") > 0
        ((labels, written),) = samples(port, "output_connector_records_total")
        assert labels["endpoint"].endswith(OUTPUT)
        assert written == 1
    finally:
        prometheus.kill()
        prometheus.wait()
