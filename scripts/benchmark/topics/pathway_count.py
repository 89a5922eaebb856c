"""Usage: pathway_count.py BROKER SOURCE DESTINATION

Counts messages by customer, in Pathway's own environment. Prints the seconds that it ran.
"""

import sys
import time

import pathway as pw

pw.set_license_key(None)
pw.set_monitoring_config(server_endpoint=None)
telemetry = pw.engine.TelemetryConfig.create(run_id="benchmark")
if telemetry.logging_servers or telemetry.tracing_servers or telemetry.metrics_servers:
    sys.exit("this release of Pathway would send telemetry")

broker, source, destination = sys.argv[1:]
settings = {"bootstrap.servers": broker}
orders = pw.io.kafka.read(
    settings | {"group.id": destination, "auto.offset.reset": "earliest"},
    topic=source,
    schema=pw.schema_from_types(customer=str),
    format="json",
    mode="static",
)
counts = orders.groupby(pw.this.customer).reduce(pw.this.customer, orders=pw.reducers.count())
pw.io.kafka.write(counts, settings, destination, format="json", key=counts.customer)

start = time.perf_counter()
pw.run(monitoring_level=pw.MonitoringLevel.NONE, default_logging=False)
print(time.perf_counter() - start)
