"""s3_input, against moto behind botocore's check of each signature."""

import gzip
import os
import signal
from collections.abc import Iterator
from typing import Any

import pytest
import zstandard

from support.api import eventually
from support.broker import refusing_port
from support.runner import Process, Result, Runner
from support.s3 import S3
from support.s3_server import KEY_ID, PAGE_SIZE, REGION, SECRET, SESSION_KEY_ID, TOKEN
from support.specs import Transport, copy_spec, inserted, rows, transport
from support.web import Reply, WebServer

STATE = ("--state-dir", "state")
OUT = transport("file_output", path="out")
NO_CREDENTIALS = {"aws_access_key_id": None, "aws_secret_access_key": None}

# Too large to be fetched ahead.
LARGE_ROWS = list(range(10**17, 10**17 + 180_000))
LARGE = rows(LARGE_ROWS)
AROUND_LARGE = {"a": rows([1]), "b": LARGE, "c": rows([2])}
STALL_BYTES = 2_000_003
ROWS_BEFORE_STALL = 1 + LARGE[:STALL_BYTES].count(b"\n")


@pytest.fixture(scope="module")
def s3(tmp_path_factory: pytest.TempPathFactory) -> Iterator[S3]:
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        server = S3(tmp_path_factory.mktemp("s3"))
        server.start()
        yield server
        server.kill()


def read(frun: Runner, source: Transport, *flags: str, **options: Any) -> Result:
    return frun.run(copy_spec(source), "--once", *flags, **options)


def written(frun: Runner) -> list[int]:
    return inserted((frun.folder / "out").read_bytes().splitlines())


def start_until_stall(frun: Runner, s3: S3, spec: dict[str, Any]) -> Process:
    out = frun.folder / "out"
    with s3.stalling_after(STALL_BYTES):
        run = frun.start(spec, *STATE)
        eventually(lambda: out.exists() and out.read_bytes().count(b"\n") == ROWS_BEFORE_STALL)
    return run


def test_a_key_is_read_alone_in_the_format_of_its_name(frun: Runner, s3: S3) -> None:
    bucket = s3.create_bucket({"a.csv.gz": gzip.compress(b"n\n1\n2"), "a.csv.gz.2": b"3\n"})
    spec = copy_spec(s3.input(bucket, key="a.csv.gz"))
    del spec["connectors"][0]["format"]
    assert inserted(frun.run(spec, "--once").lines) == [1, 2]


@pytest.mark.parametrize("fetches", [1, 8])
def test_a_prefix_is_read_in_order_over_many_pages(frun: Runner, s3: S3, fetches: int) -> None:
    numbers = range(3 * PAGE_SIZE + 1)
    objects = {f"in/{n:02}": rows([n]).rstrip() for n in numbers}
    bucket = s3.create_bucket({**objects, "in/": b"", "inn": rows([-1])})
    source = s3.input(bucket, prefix="in/", max_concurrent_fetches=fetches)
    assert inserted(read(frun, source).lines) == list(numbers)


def test_each_object_has_its_own_header_compression_and_encoding(frun: Runner, s3: S3) -> None:
    objects = {"a": b"n,s\n1,x\n", "b": zstandard.compress(b"s;n\ny;2\n")}
    bucket = s3.create_bucket({**objects, "c": "n\ts\r\n3\té".encode("utf-16")})
    s3.put(bucket, {"d": gzip.compress(b"n,s\n4,z\n")}, ContentEncoding="gzip")
    sql = "CREATE TABLE t (n INT, s VARCHAR); CREATE VIEW v AS SELECT * FROM t;"
    spec = copy_spec(s3.input(bucket, prefix=""), sql=sql)
    spec["connectors"][0]["format"] = {"name": "csv"}
    found = [tuple(record["insert"].values()) for record in frun.run(spec, "--once").records]
    assert found == [(1, "x"), (2, "y"), (3, "é"), (4, "z")]


def test_odd_keys_are_signed_and_read_as_text(frun: Runner, s3: S3) -> None:
    prefix = "a b+c&d=é%2F/"
    names = [
        "'\";",
        "*(!)$,:@~",
        "../up",
        "./here",
        "/slash",
        "<&>",
        "?x=1#y",
        "\\",
        "l\r\tb",
        "日本",
    ]
    objects = {prefix + name: rows([n]) for n, name in enumerate(sorted(names))}
    bucket = s3.create_bucket(objects)
    assert inserted(read(frun, s3.input(bucket, prefix=prefix)).lines) == list(range(len(names)))
    assert len(read(frun, s3.input(bucket, key=prefix + "../up")).lines) == 1


def test_a_key_may_hold_a_line_break(frun: Runner, s3: S3, http: WebServer) -> None:
    """Moto cannot store such a key."""
    http.serve("/b/x%0D%0AHost%3A%20y", Reply(rows([1])))
    source = s3.input("b", key="x\r\nHost: y", endpoint_url=http.url)
    assert inserted(read(frun, source).lines) == [1]


def test_settings_come_from_the_environment(frun: Runner, s3: S3) -> None:
    bucket = s3.create_bucket({"a": rows([1])})
    env = {
        "AWS_ACCESS_KEY_ID": SESSION_KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_SESSION_TOKEN": TOKEN,
        "AWS_DEFAULT_REGION": REGION,
    }
    source = s3.input(bucket, prefix="", region=None, **NO_CREDENTIALS)
    assert inserted(read(frun, source, env=env).lines) == [1]
    # The environment's token does not go with the spec's key.
    assert inserted(read(frun, s3.input(bucket, key="a"), env=env).lines) == [1]

    stderr = read(frun, source, env={**env, "AWS_SESSION_TOKEN": "sesame"}, code=1).stderr
    assert "InvalidToken" in stderr
    assert "sesame" not in stderr


def test_a_public_bucket_needs_no_credentials(frun: Runner, s3: S3) -> None:
    bucket = s3.create_bucket({"a": rows([1])}, "public")
    source = s3.input(bucket, key="a", no_sign_request=True, **NO_CREDENTIALS)
    assert inserted(read(frun, source).lines) == [1]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"key": "missing"}, "there is no object s3://private-"),
        ({"prefix": "missing"}, "there is no object to read in s3://private-"),
        ({"key": "a", "bucket_name": "missing"}, "NoSuchBucket"),
        ({"prefix": "", "bucket_name": "missing"}, "NoSuchBucket"),
        ({"key": "a", "aws_secret_access_key": "hunter2"}, "SignatureDoesNotMatch"),
        ({"key": "a", "aws_access_key_id": "hunter2"}, "InvalidAccessKeyId"),
        ({"key": "a", "no_sign_request": True}, "AccessDenied"),
        ({"key": "a", "region": "us-west-1"}, f"set `region: {REGION}`"),
        ({"key": "a", **NO_CREDENTIALS}, "there are no credentials"),
    ],
)
def test_a_permanent_error_stops_a_live_run_before_its_output_is_touched(
    frun: Runner, s3: S3, config: dict[str, Any], cause: str
) -> None:
    out = frun.write("out", "kept")
    source = s3.input(s3.create_bucket({"a": rows([1])}), **config)
    stderr = frun.run(copy_spec(source, OUT), code=1).stderr
    assert cause in stderr
    assert not any(secret in stderr for secret in ("hunter2", SECRET, KEY_ID))
    assert out.read_text() == "kept"


def test_a_corrupt_object_is_named(frun: Runner, s3: S3) -> None:
    bucket = s3.create_bucket({"a": rows([1]), "b": gzip.compress(rows([2]))[:-4]})
    result = read(frun, s3.input(bucket, prefix=""), code=1)
    assert f"s3://{bucket}/b" in result.stderr
    assert inserted(result.lines) == [1, 2]


def test_an_unreachable_server_is_given_up(frun: Runner, s3: S3) -> None:
    with refusing_port() as port:
        url = f"http://127.0.0.1:{port}"
        source = s3.input("b", prefix="", endpoint_url=url, retry_timeout_secs=0)
        assert "cannot list s3://b/" in read(frun, source, code=1).stderr


def test_a_redirect_is_not_followed(frun: Runner, s3: S3, http: WebServer) -> None:
    headers = {"Location": http.serve("/other", Reply(rows([1]))), "x-amz-bucket-region": "far-1"}
    http.serve("/b/a", Reply(status=301, headers=headers))
    stderr = read(frun, s3.input("b", key="a", endpoint_url=http.url), code=1).stderr
    assert "the bucket is in far-1" in stderr
    assert len(http.requests) == 1


def test_a_busy_server_is_asked_again(frun: Runner, s3: S3, http: WebServer) -> None:
    busy = Reply(b"<Error><Code>SlowDown</Code></Error>", 503)
    listing = (
        b"<ListBucketResult><Contents><Key>a</Key><Size>8</Size></Contents></ListBucketResult>"
    )
    http.serve("/b", busy, busy, Reply(listing))
    http.serve("/b/a", busy, busy, Reply(rows([1]), cut_after=3), Reply(rows([1])))
    result = read(frun, s3.input("b", prefix="", endpoint_url=http.url))
    assert inserted(result.lines) == [1]
    assert "SlowDown" in result.stderr


@pytest.mark.parametrize("retries", [0, 2])
def test_max_retries_ends_even_a_live_run(
    frun: Runner, s3: S3, http: WebServer, retries: int
) -> None:
    http.serve("/b", Reply(status=503))
    source = s3.input("b", prefix="", endpoint_url=http.url, max_retries=retries)
    assert f"gave up after {retries} retries" in frun.run(copy_spec(source), code=1).stderr
    # The look before the outputs are opened is no attempt.
    assert len(http.requests) == 2 + retries


def test_max_retries_counts_only_failures_without_progress(
    frun: Runner, s3: S3, http: WebServer
) -> None:
    body = rows(range(5))
    http.serve(
        "/b/a", *(Reply(body, cut_after=size) for size in range(1, len(body), 8)), Reply(body)
    )
    source = s3.input("b", key="a", endpoint_url=http.url, max_retries=1)
    assert inserted(read(frun, source).lines) == list(range(5))


def test_a_raw_blob_is_a_whole_object(frun: Runner, s3: S3) -> None:
    bucket = s3.create_bucket({"a": b"one\ntwo\n", "b": b"\xff", "c": LARGE})
    sql = "CREATE TABLE t (s VARCHAR NOT NULL); CREATE VIEW v AS SELECT CHAR_LENGTH(s) AS n FROM t;"
    spec = copy_spec(s3.input(bucket, prefix=""), sql=sql)
    spec["connectors"][0]["format"] = {"name": "raw"}
    assert inserted(frun.run(spec, "--once", code=3).lines) == [8, len(LARGE)]
    assert f"s3://{bucket}/b" in frun.rejects()[0]["position"]


def test_nothing_is_lost_when_the_server_restarts_within_an_object(frun: Runner, s3: S3) -> None:
    spec = copy_spec(s3.input(s3.create_bucket(AROUND_LARGE), prefix=""), OUT)
    run = start_until_stall(frun, s3, spec)
    s3.kill()
    s3.start()
    eventually(lambda: (frun.folder / "out").read_bytes().endswith(b'{"n":2}}\n'))
    assert "retrying" in run.stop().stderr
    assert written(frun) == [1, *LARGE_ROWS, 2]


def test_a_killed_run_goes_on_and_later_reads_only_new_objects(frun: Runner, s3: S3) -> None:
    bucket = s3.create_bucket(AROUND_LARGE)
    spec = copy_spec(s3.input(bucket, prefix=""), OUT)
    start_until_stall(frun, s3, spec).stop(signal.SIGKILL, code=None)
    s3.put(bucket, {"0": rows([3])})
    frun.run(spec, "--once", *STATE)
    assert written(frun) == [1, *LARGE_ROWS, 3, 2]

    s3.client.delete_object(Bucket=bucket, Key="b")
    s3.put(bucket, {"aa": rows([4])})
    frun.run(spec, "--once", *STATE)
    assert written(frun)[-3:] == [3, 2, 4]
    state = b"".join(path.read_bytes() for path in (frun.folder / "state").iterdir())
    assert SECRET.encode() not in state
    assert KEY_ID.encode() not in state


@pytest.mark.parametrize("change", ["replaced", "removed"])
def test_an_object_that_changes_before_its_end_is_read_stops_the_run(
    frun: Runner, s3: S3, change: str
) -> None:
    bucket = s3.create_bucket(AROUND_LARGE)
    spec = copy_spec(s3.input(bucket, prefix="", stall_timeout_secs=1), OUT)
    run = start_until_stall(frun, s3, spec)
    run.popen.send_signal(signal.SIGSTOP)
    if change == "replaced":
        # Between the first and the last KiB that were read.
        s3.put(bucket, {"b": LARGE.replace(b"00001000}", b"99991000}")})
    else:
        s3.client.delete_object(Bucket=bucket, Key="b")
    stderr = run.stop(signal.SIGCONT, code=1).stderr
    assert ("its content changed" if change == "replaced" else "NoSuchKey") in stderr
    assert f"cannot go on with s3://{bucket}/b" in frun.run(spec, *STATE, code=1).stderr
    assert written(frun) == [1, *LARGE_ROWS][:ROWS_BEFORE_STALL]


def test_an_object_that_changes_after_it_was_read_stops_the_run(frun: Runner, s3: S3) -> None:
    bucket = s3.create_bucket({"a": rows([1])})
    spec = copy_spec(s3.input(bucket, key="a"), OUT)
    for _ in range(2):
        frun.run(spec, "--once", *STATE)
    s3.put(bucket, {"a": rows([2])})
    for flags in (["--once"], []):
        assert "/a has changed" in frun.run(spec, *flags, *STATE, code=1).stderr
    frun.run(copy_spec(s3.input(bucket, key="a", on_object_change="ignore"), OUT), "--once", *STATE)
    assert written(frun) == [1]
