"""TLS and SASL, against a real broker."""

import json
import re
from pathlib import Path
from typing import Any

import pytest
from confluent_kafka.admin import ScramCredentialInfo, ScramMechanism, UserScramCredentialUpsertion

from support.broker import PASSWORD, SCRAM_MECHANISMS, USER, Broker
from support.runner import Runner
from support.specs import copy_spec, rows
from support.web import Certificate
from test_kafka import received, send, sink, source
from test_kafka_messages import FORWARDER

PROTOCOLS = ["SSL", "SASL_SSL", "SASL_PLAINTEXT"]


def login(protocol: str, certificate: Certificate) -> dict[str, Any]:
    config = {"security.protocol": protocol, "ssl.ca.location": str(certificate.file)}
    if protocol == "SSL":
        own = {"ssl.certificate.location": certificate.file, "ssl.key.location": certificate.key}
        return config | {name: str(path) for name, path in own.items()}
    return config | {"sasl.mechanism": "PLAIN", "sasl.username": USER, "sasl.password": PASSWORD}


def test_each_protocol_loses_nothing_through_a_restart(
    frun: Runner, kafka: Broker, certificate: Certificate
) -> None:
    first = kafka.create_topic(partitions=2)
    copies = {protocol: kafka.create_topic() for protocol in PROTOCOLS}
    send(kafka, first, range(100))
    runs = []
    for protocol, copy in copies.items():
        address, config = kafka.addresses[protocol], login(protocol, certificate)
        reader = source(address, first, {**config, "from_beginning": True})
        runs.append(frun.start(copy_spec(reader, sink(address, copy, config))))
    for copy in copies.values():
        kafka.consume(copy, 100)
    send(kafka, first, range(100, 5000))

    with kafka.outage():
        for run in runs:
            run.wait_for_stderr("retrying")

    send(kafka, first, range(5000, 5100))
    for run, copy in zip(runs, copies.values(), strict=True):
        kafka.consume(copy, 5100)
        assert PASSWORD not in run.stop().stderr
        assert sorted(received(kafka, copy)) == list(range(5100))


def test_files_are_found_beside_the_spec(
    frun: Runner, kafka: Broker, certificate: Certificate
) -> None:
    topic = kafka.create_topic()
    send(kafka, topic, [1])
    frun.write("specs/ca.pem", certificate.file.read_bytes())
    config = login("SASL_SSL", certificate) | {"ssl.ca.location": "ca.pem", "ssl.key.location": ""}
    spec = json.dumps(copy_spec(source(kafka.addresses["SASL_SSL"], topic, config)))
    assert len(frun.run(frun.write("specs/pipeline.json", spec), "--once").lines) == 1


def test_a_refused_login_or_certificate_stops_a_live_run(
    frun: Runner, kafka: Broker, certificate: Certificate, tmp_path: Path
) -> None:
    topic = kafka.create_topic()
    stranger = Certificate(tmp_path)
    for protocol, wrong, cause in [
        ("SASL_SSL", {"sasl.password": "hunter2"}, "Invalid username or password"),
        ("SASL_SSL", {"ssl.ca.location": str(stranger.file)}, "certificate verify failed"),
        (
            "SASL_PLAINTEXT",
            {"sasl.username": "x"},
            "Invalid",
        ),
        ("SSL", {"ssl.certificate.location": None, "ssl.key.location": None}, "certificate"),
    ]:
        config = login(protocol, certificate) | wrong
        spec = copy_spec(source(kafka.addresses[protocol], topic, config))
        stderr = frun.run(spec, "--no-state", code=1).stderr
        assert cause in stderr
        assert "hunter2" not in stderr
        assert PASSWORD not in stderr


@pytest.mark.parametrize("mechanism", SCRAM_MECHANISMS)
def test_scram_works_or_the_error_names_the_version(
    frun: Runner, kafka: Broker, mechanism: str
) -> None:
    admin = kafka.admin()
    hashing = ScramCredentialInfo(ScramMechanism[mechanism.replace("-", "_")], 4096)
    user = UserScramCredentialUpsertion(USER, hashing, PASSWORD.encode())
    admin.alter_user_scram_credentials([user])[USER].result()
    first, second = kafka.create_topic(), kafka.create_topic()
    send(kafka, first, range(2))
    environment = {
        "SOURCE_TOPIC": first,
        "DEST_TOPIC": second,
        "KAFKA_BROKER_HOST": kafka.addresses["SASL_PLAINTEXT"],
        "KAFKA_SECURITY_PROTOCOL": "SASL_PLAINTEXT",
        "KAFKA_SASL_MECHANISM": mechanism,
        "KAFKA_SASL_USERNAME": USER,
        "KAFKA_SASL_PASSWORD": PASSWORD,
    }
    result = frun.run(FORWARDER, "--once", env=environment, code=None)
    assert PASSWORD not in result.stderr
    if old := re.search(r"needs librdkafka 2.6.1 or later, and this is ([\d.]+)", result.stderr):
        assert result.code == 1
        assert [int(part) for part in old[1].split(".")] < [2, 6, 1]
    else:
        assert result.code == 0, result.stderr
        assert [message.value() for message in kafka.consume(second)] == [rows([0]), rows([1])]
