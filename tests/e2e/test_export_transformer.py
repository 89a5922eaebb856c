"""`export transformer`."""

import json
from typing import Any

import pytest

from support.runner import REPOSITORY, Result, Runner, Spec
from support.specs import COPY_SQL, STDOUT, Transport, copy_spec, transport

FORWARDER = REPOSITORY / "configs/topic-forwarder/pipeline.yaml"
BROKERS = {"bootstrap.servers": "${KAFKA_BROKER_HOST}"}
MEMBER = {"join_group": True, "group.id": "${KAFKA_GROUP_ID:-}"}
DESTINATION = transport("kafka_output", topic="${OUT}", **BROKERS)


def source(**config: Any) -> Transport:
    return transport("kafka_input", **{"topic": "${IN}", **BROKERS, **config})


def export(frun: Runner, spec: Spec, *flags: str, **options: Any) -> Result:
    return frun.command("export", "transformer", frun.spec(spec), *flags, **options)


def manifest_of(frun: Runner, spec: Spec, *flags: str, **options: Any) -> Any:
    return json.loads(export(frun, spec, *flags, **options).stdout)


def test_the_forwarder_has_the_manifest_of_the_platforms_example(frun: Runner) -> None:
    result = export(frun, FORWARDER, env={"KAFKA_SASL_PASSWORD": "hunter2"})
    assert result.stderr == ""
    assert json.loads(result.stdout) == {
        "name": "Kafka Topic Forwarder",
        "description": "Forwards one Kafka Topic to another",
        "status": "available",
        "types": [],
        "inputs": {"SOURCE_TOPIC": {"display_name": "Source topic", "conn_type": "INTERNAL_KAFKA"}},
        "outputs": {
            "DEST_TOPIC": {"display_name": "Destination topic", "conn_type": "INTERNAL_KAFKA"}
        },
        "configuration": {
            "environment": [
                {
                    "name": "KAFKA_COMPRESSION_TYPE",
                    "description": "Kafka compression to use when publishing",
                    "default_value": "none",
                }
            ],
            "static_environment": [],
        },
        "instantiation": {
            "job_image": {
                "image": "topic-forwarder-image",
                "pull_policy": "Always",
                "image_pull_secret": "my-registry-secret",
                "default_replicas": 1,
            }
        },
    }


def test_parameters_become_connections_and_environment(frun: Runner) -> None:
    headers = {"Authorization": "Bearer ${KEY}", "A": "${env:A}", "B": "${B:-b}", "C": "${C}"}
    spec = copy_spec(source(), transport("webhook_output", url="${URL}", headers=headers))
    spec["parameters"] = {
        "IN": {"default": "orders", "description": 'The "orders"'},
        "URL": {"description": "Where to"},
        "KEY": None,
        "S": {"secret": True},
        "C": "c",
        "D": "$(HOME)",
    }
    manifest = manifest_of(frun, spec | {"deploy": {"uid": "649152b4"}}, "--set=C=fixed")
    assert manifest["uid"] == "649152b4"
    assert manifest["types"] == ["sink"]
    assert manifest["inputs"] == {
        "IN": {
            "display_name": 'The "orders"',
            "conn_type": "INTERNAL_KAFKA",
            "arity": {"min": 0, "max": 1},
        }
    }
    assert manifest["outputs"] == {}
    assert manifest["configuration"] == {
        "environment": [
            {"name": "URL", "description": "Where to", "required": True},
            {"name": "KEY", "description": "", "required": True, "sensitive": True},
            {"name": "S", "description": "", "sensitive": True},
            {"name": "D", "description": ""},
            {"name": "A", "description": "", "required": True, "sensitive": True},
            {"name": "B", "description": "", "sensitive": True},
        ],
        "static_environment": [{"name": "C", "value": "fixed"}],
    }


def test_connectors_in_bare_sql_count(frun: Runner) -> None:
    def clause(target: Transport) -> str:
        return f"WITH ('connectors' = '{json.dumps([{'transport': target}])}')"

    sql = f"""CREATE TABLE t (n INT) {clause(source())};
        CREATE VIEW v {clause(DESTINATION)} AS SELECT COUNT(*) AS n FROM t;"""
    result = export(frun, frun.write("My Counts.sql", sql))
    manifest = json.loads(result.stdout)
    assert ([*manifest["inputs"]], [*manifest["outputs"]]) == (["IN"], ["OUT"])
    assert manifest["configuration"]["environment"] == []
    assert manifest["instantiation"] == {"job_image": {"image": "my-counts", "default_replicas": 1}}
    assert "a Transformer has no durable volume" in result.stderr


def test_a_topic_on_other_brokers_is_pointed_out(frun: Runner) -> None:
    result = export(frun, copy_spec(source(**{"bootstrap.servers": "mine:9092"})))
    assert "topic IN is on ${KAFKA_BROKER_HOST}" in result.stderr


def test_private_files_and_the_token_come_from_the_platform(frun: Runner) -> None:
    config = {
        "sasl.username": "${file:/opt/transformer-configuration/user}",
        "sasl.password": "${secret:kubernetes:kafka/pw}",
    }
    manifest = manifest_of(
        frun, copy_spec(source(**config)) | {"runtime": {"listen": "0.0.0.0:81"}}
    )
    configuration, job = manifest["configuration"], manifest["instantiation"]["job_image"]
    assert configuration["file_configuration"] == [
        {"name": "user", "path": "user", "required": True}
    ]
    (token,) = configuration["environment"]
    assert (token["name"], token["required"], token["sensitive"]) == (
        "FELDERA_RUN_TOKEN",
        True,
        True,
    )
    assert job["ports"] == [{"name": "http", "containerPort": 81}]
    assert job["volumes"][0]["secret"]["secretName"] == "kafka"
    assert job["volume_mounts"][0]["mountPath"] == "/etc/feldera-secrets/kubernetes/kafka"


@pytest.mark.parametrize(
    ("password", "flags", "message"),
    [
        ("hunter2", [], "holds a credential"),
        ("${P}", ["--set=P=hunter2"], "holds a credential"),
        ("${file:pw.txt}", [], "a private file would have to be in the image"),
        ("", ["--set=P=$(HOME)"], "Kubernetes would change the $ in --set P"),
    ],
    ids=["literal", "flag", "file", "variable"],
)
def test_refusals(frun: Runner, password: str, flags: list[str], message: str) -> None:
    spec = copy_spec(source(**{"sasl.password": password})) | {"parameters": {"P": None}}
    result = export(frun, spec, *flags, code=2)
    assert message in result.stderr
    assert "hunter2" not in result.stdout + result.stderr


def test_a_stateless_pipeline_may_have_replicas(frun: Runner) -> None:
    manifest = manifest_of(frun, FORWARDER, "--replicas=4")
    assert manifest["instantiation"]["job_image"]["default_replicas"] == 4


COUNT_SQL = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT COUNT(*) AS n FROM t;"


@pytest.mark.parametrize(
    ("config", "sql", "message"),
    [
        ({}, COPY_SQL, 'each would read all of input "t.kafka_input"'),
        (MEMBER | {"group.id": "mine"}, COPY_SQL, "another group than the platform's"),
        (MEMBER | {"topic": "fixed"}, COPY_SQL, "no parameter names a topic"),
        (MEMBER, COUNT_SQL, "view v"),
    ],
)
def test_other_pipelines_may_not(
    frun: Runner, config: dict[str, Any], sql: str, message: str
) -> None:
    spec = copy_spec(source(**config), STDOUT, sql) | {"deploy": {"replicas": 2}}
    assert message in export(frun, spec, code=2).stderr
