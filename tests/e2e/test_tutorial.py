"""The supply-chain example, on local files and on URLs and Kafka."""

import shutil

from support.api import eventually, serve
from support.broker import Broker
from support.runner import REPOSITORY, Runner
from support.specs import from_file, to_stdout, transport
from support.web import Certificate, Reply, WebServer

EXAMPLE = REPOSITORY / "configs/supply-chain"
UPDATES = (EXAMPLE / "data/price-updates.json").read_bytes()

TUTORIAL_OUTPUT = [
    b'{"insert":{"PART_ID":1,"PART_NAME":"Flux Capacitor","VENDOR_ID":2,'
    b'"VENDOR_NAME":"HyperDrive Innovations","PRICE":"10000"}}\n',
    b'{"insert":{"PART_ID":2,"PART_NAME":"Warp Core","VENDOR_ID":1,'
    b'"VENDOR_NAME":"Gravitech Dynamics","PRICE":"15000"}}\n',
    b'{"insert":{"PART_ID":3,"PART_NAME":"Kyber Crystal","VENDOR_ID":3,'
    b'"VENDOR_NAME":"DarkMatter Devices","PRICE":"9000"}}\n',
    b'{"delete":{"PART_ID":1,"PART_NAME":"Flux Capacitor","VENDOR_ID":2,'
    b'"VENDOR_NAME":"HyperDrive Innovations","PRICE":"10000"}}\n',
    b'{"insert":{"PART_ID":1,"PART_NAME":"Flux Capacitor","VENDOR_ID":3,'
    b'"VENDOR_NAME":"DarkMatter Devices","PRICE":"20000"}}\n',
    b'{"delete":{"PART_ID":2,"PART_NAME":"Warp Core","VENDOR_ID":1,'
    b'"VENDOR_NAME":"Gravitech Dynamics","PRICE":"15000"}}\n',
    b'{"insert":{"PART_ID":2,"PART_NAME":"Warp Core","VENDOR_ID":3,'
    b'"VENDOR_NAME":"DarkMatter Devices","PRICE":"11000"}}\n',
]


def test_the_examples_own_tests_pass(frun: Runner) -> None:
    frun.command("test", EXAMPLE / "pipeline.yaml")


def test_local_files_once(frun: Runner) -> None:
    result = frun.run(EXAMPLE / "pipeline.yaml", "--once")
    assert result.output == b"".join(TUTORIAL_OUTPUT[:3])


def test_local_files_with_appended_updates(frun: Runner) -> None:
    example = shutil.copytree(EXAMPLE, frun.folder / "example")
    run = frun.start(example / "pipeline.yaml")
    run.wait_for_lines(3)
    with (example / "data/price.json").open("ab") as prices:
        prices.write(UPDATES)
    run.wait_for_lines(7)
    assert run.stop().output == b"".join(TUTORIAL_OUTPUT)


def test_a_view_feeds_two_outputs_and_contents_can_be_examined(frun: Runner) -> None:
    sql = (EXAMPLE / "program.sql").read_text().replace("CREATE VIEW", "CREATE MATERIALIZED VIEW")
    sql = sql.replace("\n);", "\n) WITH ('materialized' = 'true');")
    connectors = [
        *(from_file(t, str(EXAMPLE / f"data/{t}.json")) for t in ("part", "vendor", "price")),
        to_stdout("preferred_vendor"),
        {"view": "preferred_vendor", "transport": transport("file_output", path="out.json")},
    ]
    server = serve(frun, sql, connectors=connectors)
    prices = 'SELECT "PRICE" AS p FROM preferred_vendor ORDER BY "PART_ID"'
    eventually(lambda: server.query(prices) == [{"p": 10000}, {"p": 15000}, {"p": 9000}])
    assert server.query("SELECT name FROM part WHERE id = 2") == [{"name": "Warp Core"}]
    output = server.process.stop().output
    assert b"Warp Core" in output
    assert (frun.folder / "out.json").read_bytes() == output


def test_urls_and_kafka(
    frun: Runner, kafka: Broker, https: WebServer, certificate: Certificate
) -> None:
    for name in ("part.json", "vendor.json", "price.json"):
        https.serve(f"/{name}", Reply((EXAMPLE / "data" / name).read_bytes()))
    for topic in ("price", "preferred_vendor"):
        kafka.create_topic(topic)
    settings = ["--set", f"BROKERS={kafka.address}", "--set", f"DATA_URL={https.url}"]
    run = frun.start(EXAMPLE / "kafka.yaml", *settings, env=certificate.trust)

    kafka.consume("preferred_vendor", 3)
    # As in the tutorial, the six changes are one message, which starts with an empty line.
    kafka.produce("price", [b"\n" + UPDATES])
    kafka.consume("preferred_vendor", 7)
    run.stop()
    assert [message.value() for message in kafka.consume("preferred_vendor")] == TUTORIAL_OUTPUT
