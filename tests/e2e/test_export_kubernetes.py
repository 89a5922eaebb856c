"""`export kubernetes`. Where it can, a test runs the pod's own command on the pod's own files."""

import json
import signal
import ssl
from typing import Any

import pytest

from support.api import Server, eventually
from support.broker import Broker
from support.kubernetes import TOKEN, VOLUME, Manifest
from support.protos import Protos, delimited
from support.runner import REPOSITORY, Runner, Spec
from support.specs import COPY_SQL, STDIN, STDOUT, copy_spec, inserted, rows, transport
from support.web import Certificate, Reply, WebServer

FORWARDER = REPOSITORY / "configs/topic-forwarder/pipeline.yaml"
SUPPLY_CHAIN = REPOSITORY / "configs/supply-chain/pipeline.yaml"
TOPICS = ["--set", "SOURCE_TOPIC=from", "--set", "DEST_TOPIC=to"]
NULL = transport("null_output")
ONCE = {"runtime": {"once": True}}
FOREVER = 2**31 - 1
PASSWORD = "hunter2x9"


def from_path(path: str) -> dict[str, Any]:
    return copy_spec(transport("file_input", path=path))


def kafka_spec(**config: Any) -> dict[str, Any]:
    source = transport("kafka_input", topic="t", **{"bootstrap.servers": "broker:9092", **config})
    return copy_spec(source, NULL)


def sink(name: str, **config: Any) -> dict[str, Any]:
    return {"sql": COPY_SQL, "connectors": [{"view": "v", "transport": transport(name, **config)}]}


def refusal(frun: Runner, spec: Spec, *flags: str) -> str:
    result = frun.command("export", "kubernetes", frun.spec(spec), *flags, code=2)
    assert result.stdout == ""
    return result.stderr


@pytest.mark.parametrize("version", ["1.29", "1.37"])
def test_the_forwarder_is_a_valid_indexed_job(frun: Runner, version: str) -> None:
    manifest = Manifest(frun, FORWARDER, *TOPICS, "--replicas", "3")
    manifest.validate(version)
    job, pod, container = manifest.job["spec"], manifest.pod, manifest.container
    assert manifest.job["metadata"]["name"] == "kafka-topic-forwarder"
    assert (job["completionMode"], job["completions"], job["parallelism"]) == ("Indexed", 3, 3)
    assert (job["backoffLimit"], job["podReplacementPolicy"]) == (FOREVER, "Failed")
    assert pod["restartPolicy"] == "OnFailure"
    assert pod["terminationGracePeriodSeconds"] == 300
    assert pod["imagePullSecrets"] == [{"name": "my-registry-secret"}]
    assert pod["securityContext"]["runAsUser"] == pod["securityContext"]["fsGroup"] == 65532
    assert container["securityContext"]["readOnlyRootFilesystem"]
    assert (container["image"], container["imagePullPolicy"]) == ("topic-forwarder-image", "Always")
    assert container["startupProbe"]["failureThreshold"] == FOREVER
    assert container["args"] == [
        "/etc/feldera-run/Kafka Topic Forwarder/pipeline.yaml",
        "--fail-on-signal",
        "--listen=0.0.0.0:8080",
        f"--state-dir={VOLUME}/state",
        f"--rejects={VOLUME}/rejects.jsonl",
        "--replica=3",
        "--set=DEST_TOPIC=to",
        "--set=SOURCE_TOPIC=from",
    ]
    assert {"name": "state", "mountPath": VOLUME} in container["volumeMounts"]
    claim = manifest.volumes["state"]["persistentVolumeClaim"]["claimName"]
    assert claim == manifest.claim["metadata"]["name"]
    assert manifest.claim["spec"]["accessModes"] == ["ReadWriteMany"]
    assert manifest.files == {"pipeline.yaml": FORWARDER.read_bytes()}
    assert [name for name, required in manifest.secret_variables.items() if required] == [*TOKEN]
    assert "KAFKA_SASL_PASSWORD" in manifest.secret_variables


def test_the_keys_of_deploy(frun: Runner) -> None:
    deploy = {"image": "a", "secret": "s", "storage": "1Ti", "storage_class": "fast"}
    spec = kafka_spec() | {"deploy": deploy | {"cpu": 2, "memory": "4Gi"}}
    manifest = Manifest(frun, spec, "--image", "registry.example:5000/b:1")
    manifest.validate()
    assert manifest.container["image"] == "registry.example:5000/b:1"
    assert manifest.container["resources"]["limits"] == {"cpu": "2", "memory": "4Gi"}
    assert manifest.container["env"][-1]["valueFrom"]["secretKeyRef"]["name"] == "s"
    assert manifest.claim["spec"] == {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Ti"}},
        "storageClassName": "fast",
    }
    assert not any(arg.startswith("--replica=") for arg in manifest.container["args"])


def test_the_example_runs_in_a_pod(frun: Runner) -> None:
    manifest = Manifest(frun, SUPPLY_CHAIN)
    assert "the Job runs the image feldera-run:" in manifest.stderr
    assert "the Secret supply-chain must have FELDERA_RUN_TOKEN" in manifest.stderr
    expected = frun.run(SUPPLY_CHAIN, "--once").lines
    pod = manifest.start()
    Server(pod).get("/v0/pipelines/supply-chain", headers={"Authorization": "Bearer opensesame"})
    eventually(lambda: Server(pod).get("/readyz", status=None).status == 200)
    held: dict[str, int] = {}
    for change in pod.stop(code=143).records:
        ((kind, row),) = change.items()
        held[json.dumps(row)] = held.get(json.dumps(row), 0) + (1 if kind == "insert" else -1)
    assert {row for row, count in held.items() if count} == {
        json.dumps(json.loads(line)["insert"]) for line in expected
    }


def test_a_new_pod_goes_on_from_the_volume(frun: Runner) -> None:
    frun.write("data/a.json", rows([1, 2]) + b"broken\n")
    output = transport("file_output", path="${OUT}")
    spec = copy_spec(transport("file_input", path="data/*.json", follow=True), output)
    manifest = Manifest(
        frun, spec | {"name": "shop", "parameters": {"OUT": None}}, f"--set=OUT={VOLUME}/out.json"
    )
    written = manifest.volume / "out.json"
    for number, (ending, code) in enumerate([(signal.SIGTERM, 143), (signal.SIGKILL, -9)] * 2):
        server = Server(manifest.start())
        for probe in ["startupProbe", "livenessProbe", "readinessProbe"]:
            path = manifest.container[probe]["httpGet"]["path"]
            eventually(lambda s=server, p=path: s.get(p, status=None).status == 200)
        server.get("stats", status=401)
        server.push(
            "t", {"insert": {"n": 3 + number}}, headers={"Authorization": "Bearer opensesame"}
        )
        eventually(lambda n=number: written.read_text().count("\n") == 3 + n)
        # An evicted pod that exited 0 would complete its index.
        server.process.stop(ending, code=code)
    assert sorted(inserted(written.read_text().splitlines())) == [1, 2, 3, 4, 5, 6]
    assert len((manifest.volume / "rejects.jsonl").read_text().splitlines()) == 1


@pytest.mark.parametrize(
    ("state", "actions"),
    [
        ({"state_dir": "s"}, {1: None, 2: "FailJob", 3: "FailIndex", 137: None}),
        ({}, {1: "FailJob", 2: "FailJob", 3: "FailIndex", 137: "FailJob"}),
    ],
)
def test_only_a_run_with_state_is_tried_again(
    frun: Runner, state: dict[str, str], actions: dict[int, str | None]
) -> None:
    manifest = Manifest(frun, kafka_spec() | {"runtime": {"once": True, **state}})
    manifest.validate("1.29")
    rules = manifest.job["spec"]["podFailurePolicy"]["rules"]

    def action(code: int) -> str | None:
        for rule in rules:
            codes = rule.get("onExitCodes")
            if codes and (code in codes["values"]) == (codes["operator"] == "In"):
                return rule["action"]
        return None

    assert {code: action(code) for code in actions} == actions
    assert any("onPodConditions" in rule for rule in rules) == (not state)


def test_a_run_that_ends_is_not_repeated_for_its_rejects(frun: Runner) -> None:
    frun.write("a.json", rows([1]) + b"broken\n")
    manifest = Manifest(frun, from_path("a.json") | ONCE)
    manifest.validate("1.29")
    assert manifest.pod["restartPolicy"] == "Never"
    assert "livenessProbe" not in manifest.container
    assert inserted(manifest.start({}).wait(code=3).lines) == [1]
    assert [path.name for path in manifest.volume.iterdir()] == ["rejects.jsonl"]


@pytest.mark.parametrize(
    ("runtime", "listen", "keeps_state"),
    [
        ({"listen": "none"}, "none", True),
        ({"listen": 9000, "no_state": True}, "0.0.0.0:9000", False),
        ({"listen": "[::]:9000", "state_dir": "/elsewhere"}, "[::]:9000", True),
        ({"once": True, "state_dir": "state"}, "none", True),
    ],
)
def test_the_runtime_shapes_the_pod(
    frun: Runner, runtime: dict[str, Any], listen: str, keeps_state: bool
) -> None:
    manifest = Manifest(frun, kafka_spec() | {"runtime": runtime})
    assert f"--listen={listen}" in manifest.container["args"]
    assert (f"--state-dir={VOLUME}/state" in manifest.container["args"]) == keeps_state
    ports = [port["containerPort"] for port in manifest.container.get("ports", [])]
    assert ports == ([] if listen == "none" else [9000])
    assert bool(manifest.secret_variables) == bool(ports)


def test_schemas_and_their_imports_travel(frun: Runner) -> None:
    frun.write("lib/id.proto", 'syntax = "proto3"; message Id { int64 id = 1; }')
    row = 'syntax = "proto3"; import "id.proto"; message Row { int64 n = 1; Id id = 2; }'
    frun.write("protos/row.proto", row)
    protos = Protos(frun.write("plain.proto", 'syntax = "proto3"; message Row { int64 n = 1; }'))
    frun.write("a.bin", delimited([protos["Row"](n=255)]))
    frun.write("sql/copy.sql", COPY_SQL)
    schemas = [
        {"proto_file": "protos/row.proto", "import_paths": ["lib"]},
        {"descriptor_file": "./plain.desc"},
    ]
    inputs = [
        {
            "table": "t",
            "transport": transport("file_input", path="a.bin"),
            "format": transport("protobuf", **schema),
        }
        for schema in schemas
    ]
    connectors = [*inputs, {"view": "v", "transport": STDOUT}]
    manifest = Manifest(frun, {"sql_file": "sql/copy.sql", "connectors": connectors} | ONCE)
    manifest.validate()
    assert "a.bin" in manifest.config_map["binaryData"]
    assert "plain.proto" not in manifest.files
    assert inserted(manifest.start().wait().lines) == [255, 255]


def test_files_keep_their_bytes_and_names(frun: Runner) -> None:
    texts = ["", "\n", "yes", "1\n", " a\n", "a\n\n", "a \n", "a\r\nb\r\n", "\ufeffa\n", "a\x00\n"]
    texts += [
        "---\na: *b # c\n\n  \n\td\n...\n",
        'a"\\\x7f\x85\u2028\uffff\U0001f600\n',
        "~",
        "0o7",
    ]
    files = {f"data/{i}": text.encode() for i, text in enumerate(texts)}
    files |= {name: name.encode() for name in ["data/a b", "data/a_b", "data/é", "data/x/$(y)"]}
    for name, content in files.items():
        frun.write(name, content)
    frun.write("data/.hidden", "no")
    manifest = Manifest(frun, from_path("data"))
    manifest.validate()
    assert manifest.files == files | {"pipeline.json": (frun.folder / "pipeline.json").read_bytes()}


def test_the_config_map_is_named_by_its_contents(frun: Runner) -> None:
    names = []
    for number in [1, 1, 2]:
        frun.write("a.json", rows([number]))
        manifest = Manifest(frun, from_path("a.json"))
        names.append(manifest.config_map["metadata"]["name"])
        assert manifest.volumes["spec"]["projected"]["sources"][0]["configMap"]["name"] == names[-1]
    assert names[0] == names[1] != names[2]


def test_the_config_map_holds_one_mebibyte(frun: Runner) -> None:
    spec = frun.spec(from_path("a.json"))
    room = (1 << 20) - spec.stat().st_size
    frun.write("a.json", " " * room)
    frun.command("export", "kubernetes", spec)
    frun.write("a.json", " " * (room + 1))
    assert "a.json does not fit in the ConfigMap" in refusal(frun, spec)


@pytest.mark.parametrize("name", ["No", "123", "-A_b.c-", "$(HOME) $$", "日本語", "long " * 40])
def test_any_name_and_value_stay_text(frun: Runner, name: str) -> None:
    value = "$(JOB_COMPLETION_INDEX) $$ '\"\\ #: \n- é"
    sql = "CREATE VIEW v AS SELECT PARAM('P') AS p;"
    spec = {"name": name, "description": value, "parameters": {"P": None}, "sql": sql}
    spec |= {"connectors": [{"view": "v", "transport": STDOUT}]} | ONCE
    manifest = Manifest(frun, spec, "--set", f"P={value}")
    manifest.validate()
    assert manifest.job["metadata"]["annotations"]["kubernetes.io/description"] == value
    assert manifest.start().wait().records == [{"insert": {"p": value}}]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (from_path("../a.json"), "../a.json is outside the spec's folder"),
        (from_path("/data/a.json"), "/data/a.json is outside the spec's folder"),
        (from_path("link.json"), "outside.json is outside the spec's folder"),
        (from_path("missing.json"), "cannot read missing.json"),
        (from_path("*.csv"), "*.csv matches no file"),
        (from_path("${env:FILE}"), "export needs this path"),
        (
            kafka_spec(**{"sasl.password": "${file:/run/pw}"}),
            "/run/pw is outside the spec's folder",
        ),
        (copy_spec(STDIN), "reads standard input"),
        (sink("file_output", path="out.json"), f"write to its volume, as in {VOLUME}/out.json"),
        (sink("file_output", path=f"{VOLUME}/../out.json"), "a pod cannot write"),
        (kafka_spec() | {"runtime": {"fresh": True}}, "would set its state aside"),
        (kafka_spec() | {"runtime": {"once": "${env:ONCE}"}}, "export needs this value"),
        (kafka_spec() | {"deploy": {"image": "${env:IMAGE}"}}, "export needs this value"),
        (kafka_spec() | {"deploy": {"image": "a b"}}, "the image is not of the form"),
        (kafka_spec() | {"deploy": {"pull_secret": "A_B"}}, "does not take this name for a Secret"),
        (kafka_spec() | {"deploy": {"memory": "4GiB"}}, "a size such as 512Mi"),
        (kafka_spec(topik="${env:T}"), 'has no option "topik"'),
        (kafka_spec(**{"sasl.password": "${secret:kubernetes:A_B/c}"}), "name for a Secret"),
    ],
)
def test_what_a_pod_could_not_do_is_refused(frun: Runner, spec: Any, message: str) -> None:
    path = frun.write("spec/pipeline.json", json.dumps(spec, indent=2))
    (path.parent / "link.json").symlink_to(frun.write("outside.json", rows([1])))
    assert message in refusal(frun, path)


def test_the_pods_of_replicas_share_the_work(frun: Runner, kafka: Broker) -> None:
    topic = kafka.create_topic(partitions=2)
    for partition in range(2):
        kafka.produce(topic, rows([1, 2, 3]).splitlines(), partition=partition)
    source = transport("kafka_input", topic=topic, **{"bootstrap.servers": kafka.address})
    sql = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT SUM(n) AS n FROM t GROUP BY t.n;"
    spec = copy_spec(source, sql=sql)
    manifest = Manifest(frun, spec | {"name": topic, "runtime": {"final": True}}, "--replicas=2")
    pods = [manifest.start(index=index) for index in range(2)]
    assert sorted(row["n"] for pod in pods for row in pod.wait().records) == [2, 4, 6]


def test_a_pod_that_had_finished_does_not_wait_for_the_others(frun: Runner, kafka: Broker) -> None:
    frun.write("a.json", rows([1, 2, 3]))
    sql = "CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT DISTINCT n FROM t;"
    brokers = {"bootstrap.servers": kafka.address, "topic": kafka.create_topic(partitions=2)}
    runtime = {"once": True, "state_dir": "state", "repartition": brokers}
    manifest = Manifest(
        frun, from_path("a.json") | {"sql": sql, "runtime": runtime}, "--replicas=2"
    )
    pods = [manifest.start(index=index) for index in range(2)]
    assert sorted(n for pod in pods for n in inserted(pod.wait().lines)) == [1, 2, 3]
    assert manifest.start(index=1).wait().lines == []


def test_one_pod_reads_all_whatever_replica_the_spec_names(frun: Runner) -> None:
    for n in range(8):
        frun.write(f"data/{n}.json", rows([n]))
    manifest = Manifest(frun, from_path("data") | {"runtime": {"once": True, "replica": "0/2"}})
    assert sorted(inserted(manifest.start().wait().lines)) == list(range(8))


def test_the_files_of_the_repartition_topic_travel(frun: Runner, certificate: Certificate) -> None:
    frun.write("ca.pem", certificate.file.read_text())
    files = {"ssl.ca.location": "ca.pem", "ssl.key.location": "client.key"}
    manifest = Manifest(frun, kafka_spec() | {"runtime": {"repartition": files}}, "--replicas=2")
    assert "ca.pem" in manifest.files
    assert manifest.private_files == {"client.key": "client.key"}


def test_a_plan_that_cannot_be_split_has_no_replicas(frun: Runner) -> None:
    sql = """CREATE TABLE t (n BIGINT); CREATE VIEW v AS
        WITH RECURSIVE r (n) AS (SELECT n FROM t UNION SELECT n / 2 FROM r) SELECT n FROM r;"""
    assert 'cannot share view "v"' in refusal(frun, kafka_spec() | {"sql": sql}, "--replicas=2")


@pytest.mark.parametrize(
    "spec",
    [
        kafka_spec(**{"sasl.password": PASSWORD}),
        kafka_spec(**{"sasl.password": f"${{env:P:-{PASSWORD}}}"}),
        kafka_spec(**{"sasl.password": "${P}"}) | {"parameters": {"P": PASSWORD}},
        kafka_spec(**{"sasl.password": f"${{P:-{PASSWORD}}}"}) | {"parameters": {"P": "${env:Q}"}},
        kafka_spec(**{"ssl.key.pem": f"-----BEGIN PRIVATE KEY-----\n{PASSWORD}"}),
        kafka_spec() | {"parameters": {"P": {"secret": True, "default": PASSWORD}}},
        *(
            kafka_spec() | {"parameters": {name: PASSWORD}}
            for name in ["DB_PASSWORD", "DB_PASS", "DB_PWD", "SECRET_KEY"]
        ),
        kafka_spec() | {"runtime": {"token": PASSWORD}},
        kafka_spec() | {"description": f"Reads postgresql://app:{PASSWORD}@db/shop"},
        sink("postgres_output", table="t", uri=f"postgresql://app:{PASSWORD}@db/shop"),
        sink("postgres_output", table="t", uri=f"host=${{env:H}} password = '{PASSWORD}'"),
        sink("redis_output", connection_string=f"redis://:{PASSWORD}@${{env:H}}"),
        sink("webhook_output", url=f"https://example.com/?a=1&access_token={PASSWORD}"),
        sink("webhook_output", url=f"https://example.com/?sig={PASSWORD * 2}"),
        sink("webhook_output", url=f"https://{PASSWORD * 2}@example.com/"),
        sink("webhook_output", url=f"https://example.com/services/T0/B0/{PASSWORD * 3}"),
        sink("webhook_output", url=f"https://example.com/incoming-webhook-events/{PASSWORD * 3}"),
        sink("webhook_output", url="http://a", headers={"Authorization": f"Bearer {PASSWORD}"}),
        sink("webhook_output", url="http://a", headers={"X-Api-Key": PASSWORD}),
        sink("kafka_output", topic="t", headers=[{"key": "token", "value": PASSWORD}]),
        sink("kinetica_output", table_name="t", url=f"http://a;UID=b;PWD={PASSWORD}"),
        f"sql: {COPY_SQL}\n# sasl.password: {PASSWORD}\n",
        f"sql: |\n  {COPY_SQL}\n  /* psql\n  postgresql://app:{PASSWORD}@db */\n",
        f"sql: CREATE VIEW v AS SELECT 'https://app:{PASSWORD}@db' AS u;",
        {
            "sql": "CREATE TABLE t (n INT) WITH ('connectors' = '"
            + json.dumps([{"transport": transport("url_input", path=f"http://a:{PASSWORD}@b")}])
            + "');"
        },
    ],
)
def test_a_literal_credential_is_refused_unseen(frun: Runner, spec: Spec) -> None:
    message = refusal(frun, spec)
    assert "holds a credential, which the export would show" in message
    assert PASSWORD not in message


@pytest.mark.parametrize("declaration", [None, {"secret": True}])
def test_a_credential_in_a_flag_is_refused_unseen(frun: Runner, declaration: Any) -> None:
    spec = kafka_spec(**{"sasl.password": "${P}"}) | {"parameters": {"P": declaration}}
    message = refusal(frun, spec, f"--set=P={PASSWORD}")
    assert "holds a credential" in message
    assert PASSWORD not in message


def test_what_only_looks_like_a_credential_passes(frun: Runner) -> None:
    spec = """
        # Basic example. Set DB=postgresql://USER:PASSWORD@HOST, with secret: true
        # token: the one that the operator gave you
        parameters:
          DB: {secret: true, default: "postgresql://postgres@127.0.0.1:15432/shop"}
          MAX_TOKENS: 5
          PASSWORD: {secret: true, default: ""}
        sql: |
          CREATE TABLE t (token VARCHAR, password VARCHAR);
          CREATE VIEW v AS SELECT * FROM t WHERE token='btc';
        connectors:
          - table: t
            transport:
              name: postgres_input
              config: {uri: "postgresql://app@db:5432/a", query: "select * from t where token='a'"}
          - view: v
            transport:
              name: webhook_output
              config:
                url: https://${env:USER}:${PASSWORD}@example.com/alerts-for-the-night-shift?code=US&token=${env:T}
                headers: {Authorization: "Bearer ${env:T:-}", X-Source: shop}
        tests: [{steps: [{insert: {t: [{token: btc, password: abc}]}}]}]
    """
    assert Manifest(frun, spec).secret_variables == {
        "DB": True,
        "FELDERA_RUN_TOKEN": True,
        "PASSWORD": False,
        "PGPASSWORD": False,
        "T": True,
        "USER": True,
    }


def test_references_become_keys_of_the_secret(frun: Runner, http: WebServer) -> None:
    url = "${env:URL}/${env:A}-${B}-${file:keys/c.txt}-${D:-d}"
    spec = copy_spec(transport("url_input", path=url)) | ONCE
    spec["parameters"] = {"B": {"secret": True}}
    manifest = Manifest(frun, spec)
    assert manifest.secret_variables == {"A": True, "B": True, "D": False, "URL": True}
    assert manifest.private_files == {"keys/c.txt": "keys_c.txt"}
    assert "must have A, B, URL, keys_c.txt." in manifest.text

    frun.write("keys/c.txt", PASSWORD)
    assert Manifest(frun, spec, env=dict.fromkeys("ABD", PASSWORD)).text == manifest.text

    http.serve("/a-b-c-d", Reply(rows([7])))
    pod = manifest.start({"A": "a", "B": "b", "keys_c.txt": "c\n", "URL": http.url})
    assert inserted(pod.wait().lines) == [7]


def test_any_option_may_have_its_value_in_the_secret(frun: Runner) -> None:
    config = {"security.protocol": "${env:A}", "include_key": "${env:B}", "log_level": "${env:C}"}
    spec = kafka_spec(**config) | {"runtime": {"workers": "${env:D}", "token": "${env:E}"}}
    spec["sql"] = """CREATE TABLE t (n BIGINT NOT NULL PRIMARY KEY);
        CREATE VIEW v AS SELECT n FROM t WHERE n > CAST(PARAM('F') AS INT);
        CREATE INDEX i ON v (n);"""
    spec["parameters"] = {"F": None}
    spec["connectors"][0]["format"] = transport("avro", registry_urls=["${env:R}"])
    spec["connectors"] += [
        {"view": "v", "index": "i", "transport": target}
        for target in [
            transport("postgres_output", uri="${env:G}", table="t"),
            transport("redis_output", connection_string="${env:H}"),
        ]
    ]
    variables = Manifest(frun, spec).secret_variables
    assert variables == dict.fromkeys("ABCDEFGHR", True) | {"PGPASSWORD": False}

    spec["parameters"] = {"F": {"secret": True}}
    assert "the secret parameter F would be written to the state folder" in refusal(frun, spec)


def test_the_environment_is_not_exported(frun: Runner) -> None:
    spec = kafka_spec(**{"client.id": "${P}"}) | {"parameters": {"P": "a"}}
    manifest = Manifest(frun, spec, env={"P": PASSWORD})
    assert "export does not read P from the environment" in manifest.stderr
    assert PASSWORD not in manifest.text + manifest.stderr


def test_a_named_secret_is_mounted(frun: Runner) -> None:
    folder = "/etc/feldera-secrets/kubernetes/kafka"
    config = {"sasl.password": "${secret:kubernetes:kafka/pw}", "ssl.key.location": f"{folder}/key"}
    manifest = Manifest(frun, kafka_spec(**config))
    manifest.validate()
    assert manifest.volumes["secret-1"]["secret"] == {
        "secretName": "kafka",
        "items": [{"key": "key", "path": "key"}, {"key": "pw", "path": "pw"}],
    }
    mount = {"name": "secret-1", "mountPath": folder, "readOnly": True}
    assert mount in manifest.container["volumeMounts"]


@pytest.mark.parametrize("key_file", ["server.key", "both.pem"])
def test_a_private_key_comes_from_the_secret(
    frun: Runner, certificate: Certificate, key_file: str
) -> None:
    pem, key = certificate.file.read_text(), certificate.key.read_text()
    frun.write("both.pem", pem + key)
    frun.write("server.crt", pem)
    chain = "server.crt" if key_file == "server.key" else key_file
    runtime = {"tls_certificate": chain, "tls_key": key_file}
    manifest = Manifest(frun, {"sql": COPY_SQL, "runtime": runtime})
    assert "PRIVATE" not in manifest.text
    assert manifest.private_files == {key_file: key_file}
    assert manifest.container["livenessProbe"]["httpGet"]["scheme"] == "HTTPS"
    pod = manifest.start(TOKEN | {"server.key": key, "both.pem": pem + key})
    Server(pod, ssl.create_default_context(cafile=certificate.file)).get("/healthz")


def test_a_key_within_another_file_is_not_exported(frun: Runner, certificate: Certificate) -> None:
    frun.write("client.pem", certificate.file.read_text() + certificate.key.read_text())
    manifest = Manifest(frun, kafka_spec(**{"ssl.certificate.location": "client.pem"}))
    assert "PRIVATE" not in manifest.text
    assert manifest.private_files == {"client.pem": "client.pem"}
