"""url_input, against a loopback server that misbehaves on cue."""

import gzip
from base64 import b64encode
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from support.broker import refusing_port
from support.runner import Result, Runner
from support.specs import copy_spec, inserted, rows, transport
from support.web import Certificate, Reply, WebServer

NUMBERS = list(range(1000))
BODY = rows(NUMBERS)
# In the middle of a record.
CUT = 1004
LONG_AGO = "Mon, 01 Jan 2024 00:00:00 GMT"


def read(
    frun: Runner, url: str, code: int = 0, env: dict[str, str] | None = None, **config: Any
) -> Result:
    spec = copy_spec(transport("url_input", path=url, **config))
    return frun.run(spec, "--once", code=code, env=env)


def test_a_large_body_is_read_whole(frun: Runner, http: WebServer) -> None:
    url = http.serve("/data", Reply(rows(range(300_000))))
    assert inserted(read(frun, url).lines) == list(range(300_000))


# From Feldera's page on the raw format.
RAW_TABLE = """create table raw_table(
    data varchar
) with (
    'connectors' = '[{
        "format": {"name": "raw", "config": {"mode": "MODE"}},
        "transport": {"name": "url_input", "config": {"path": "URL"}}
    }]'
);
create view v as select * from raw_table;"""


@pytest.mark.parametrize(("mode", "values"), [("lines", ["{", "}"]), ("blob", ["{\n}\n"])])
def test_raw_gives_lines_or_the_whole_body(
    frun: Runner, http: WebServer, mode: str, values: list[str]
) -> None:
    sql = RAW_TABLE.replace("MODE", mode).replace("URL", http.serve("/part.json", Reply(b"{\n}\n")))
    result = frun.run(frun.write("raw.sql", sql), "--final")
    assert result.records == [{"data": value} for value in values]


def test_state_refuses_another_query_but_not_another_signature(
    frun: Runner, http: WebServer
) -> None:
    url = http.serve("/data", Reply(rows([1])))
    for query, code in [
        ("day=1&X-Amz-Signature=a&Expires=1", 0),
        ("X-Amz-Signature=b&day=1&Expires=2", 0),
        ("day=2&X-Amz-Signature=b&Expires=2", 1),
        ("day=1&sig=c", 0),
    ]:
        spec = copy_spec(transport("url_input", path=f"{url}?{query}"))
        result = frun.run(spec, "--once", "--state-dir", "state", code=code)
        assert ("with another query" in result.stderr) == (code == 1)
    assert len(http.requests) == 1


def test_an_empty_body_has_no_rows(frun: Runner, http: WebServer) -> None:
    assert read(frun, http.serve("/data", Reply())).lines == []


def test_rows_flow_before_the_body_ends_and_a_signal_ends_the_wait(
    frun: Runner, http: WebServer
) -> None:
    url = http.serve("/data", Reply(BODY, cut_after=len(rows([0, 1])) + 3, stall=True))
    run = frun.start(copy_spec(transport("url_input", path=url, stall_timeout_secs=3600)))
    run.wait_for_lines(2)
    assert inserted(run.stop().lines) == [0, 1]
    assert frun.rejects() == []


def test_redirects_are_followed(frun: Runner, http: WebServer) -> None:
    http.serve("/data", Reply(BODY))
    url = http.serve("/old", Reply(b"moved", 302, {"Location": "/data"}))
    assert inserted(read(frun, url).lines) == NUMBERS


def test_a_redirect_loop_fails(frun: Runner, http: WebServer) -> None:
    url = http.serve("/loop", Reply(status=302, headers={"Location": "/loop"}))
    assert "redirects" in read(frun, url, code=1).stderr


def test_a_redirect_to_a_local_file_is_refused(frun: Runner, http: WebServer) -> None:
    local = frun.write("local.json", BODY)
    url = http.serve("/data", Reply(status=302, headers={"Location": local.as_uri()}))
    result = read(frun, url, code=1)
    assert "not http or https" in result.stderr
    assert result.lines == []


def test_a_redirect_from_https_to_http_is_refused(
    frun: Runner, http: WebServer, https: WebServer, certificate: Certificate
) -> None:
    plain = http.serve("/data", Reply(BODY))
    url = https.serve("/data", Reply(status=302, headers={"Location": plain}))
    assert "not https" in read(frun, url, code=1, env=certificate.trust).stderr
    assert http.requests == []


@pytest.mark.parametrize("variable", ["CURL_CA_BUNDLE", "SSL_CERT_FILE"])
def test_https_with_a_trusted_certificate(
    frun: Runner, https: WebServer, certificate: Certificate, variable: str
) -> None:
    env = {"CURL_CA_BUNDLE": "", variable: str(certificate.file)}
    assert inserted(read(frun, https.serve("/data", Reply(BODY)), env=env).lines) == NUMBERS


def test_an_untrusted_certificate_stops_even_a_live_run(frun: Runner, https: WebServer) -> None:
    spec = copy_spec(transport("url_input", path=https.serve("/data", Reply(BODY))))
    assert "certificate" in frun.run(spec, code=1).stderr
    assert https.requests == []


def test_a_certificate_for_another_host_is_refused(frun: Runner, tmp_path: Path) -> None:
    certificate = Certificate(tmp_path, "DNS:other.invalid")
    with WebServer(certificate) as server:
        result = read(frun, server.serve("/data", Reply(BODY)), code=1, env=certificate.trust)
    assert "certificate" in result.stderr
    assert result.lines == []


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_permanent_error_is_not_retried(frun: Runner, http: WebServer, status: int) -> None:
    url = http.serve("/data", Reply(rows([7]), status))
    result = frun.run(copy_spec(transport("url_input", path=url)), code=1)
    assert f"cannot read {url}: HTTP status {status}" in result.stderr
    assert result.lines == []
    assert len(http.requests) == 1


def test_transient_errors_are_retried(frun: Runner, http: WebServer) -> None:
    url = http.serve("/data", Reply(rows([7]), 503), Reply(status=429), Reply(BODY))
    result = read(frun, url)
    assert inserted(result.lines) == NUMBERS
    assert "HTTP status 503; retrying" in result.stderr


def test_retries_end_under_once(frun: Runner) -> None:
    with refusing_port() as port:
        result = read(frun, f"http://127.0.0.1:{port}/", code=1, retry_timeout_secs=1)
    assert "gave up after 1 s" in result.stderr


def test_retries_go_on_in_a_live_run(frun: Runner, http: WebServer) -> None:
    url = http.serve("/data", Reply(status=503))
    run = frun.start(copy_spec(transport("url_input", path=url, retry_timeout_secs=0)))
    run.wait_for_stderr("retrying")
    http.serve("/data", Reply(BODY))
    assert inserted(run.wait_for_lines(len(NUMBERS))) == NUMBERS
    run.stop()


@pytest.mark.parametrize("validator", [{"ETag": '"v1"'}, {"Last-Modified": LONG_AGO}])
def test_a_cut_body_resumes_with_a_range(
    frun: Runner, http: WebServer, validator: dict[str, str]
) -> None:
    url = http.serve("/data", Reply(BODY, headers=validator, ranges=True, cut_after=4 * CUT))
    assert inserted(read(frun, url).lines) == NUMBERS
    ranges = [request["Range"] for request in http.requests]
    assert ranges == [None, f"bytes={4 * CUT}-", f"bytes={8 * CUT}-"]
    assert http.requests[-1]["If-Range"] in validator.values()


@pytest.mark.parametrize(
    "whole",
    [
        pytest.param(Reply(BODY, headers={"ETag": '"v1"'}), id="range ignored"),
        pytest.param(Reply(BODY, ranges=True), id="no validator"),
        pytest.param(Reply(BODY, headers={"ETag": 'W/"v1"'}, ranges=True), id="weak validator"),
        pytest.param(
            Reply(
                gzip.compress(BODY),
                headers={"ETag": '"v1"', "Content-Encoding": "gzip"},
                ranges=True,
            ),
            id="compressed",
        ),
    ],
)
def test_a_cut_body_is_read_again_without_repeating_rows(
    frun: Runner, http: WebServer, whole: Reply
) -> None:
    cuts = [replace(whole, cut_after=size) for size in (CUT, CUT // 2, CUT + 9)]
    assert inserted(read(frun, http.serve("/data", *cuts, whole)).lines) == NUMBERS


def test_a_wrong_range_is_not_believed(frun: Runner, http: WebServer) -> None:
    whole = Reply(BODY, headers={"ETag": '"v1"'})
    wrong = Reply(BODY[5:], 206, {"Content-Range": f"bytes 5-{len(BODY) - 1}/{len(BODY)}"})
    url = http.serve("/data", replace(whole, cut_after=CUT), wrong, whole)
    assert inserted(read(frun, url).lines) == NUMBERS


def test_a_short_range_is_continued(frun: Runner, http: WebServer) -> None:
    whole = Reply(BODY, headers={"ETag": '"v1"'}, ranges=True)
    short = Reply(BODY[CUT:2000], 206, {"Content-Range": f"bytes {CUT}-1999/{len(BODY)}"})
    url = http.serve("/data", replace(whole, cut_after=CUT), short, whole)
    assert inserted(read(frun, url).lines) == NUMBERS


def test_a_stalled_body_is_resumed(frun: Runner, http: WebServer) -> None:
    url = http.serve("/data", Reply(BODY, cut_after=CUT, stall=True), Reply(BODY))
    result = read(frun, url, stall_timeout_secs=1)
    assert inserted(result.lines) == NUMBERS
    assert "no data for 1 s" in result.stderr


@pytest.mark.parametrize("tags", [({}, {}), ({"ETag": '"v1"'}, {"ETag": '"v2"'})])
@pytest.mark.parametrize("changed", [rows(range(5000, 6000)), BODY[:16]], ids=["other", "shorter"])
def test_a_body_that_changed_stops_the_run(
    frun: Runner, http: WebServer, tags: tuple[dict[str, str], ...], changed: bytes
) -> None:
    first = Reply(BODY, headers=tags[0], ranges=True, cut_after=CUT)
    url = http.serve("/data", first, Reply(changed, headers=tags[1], ranges=True))
    result = read(frun, url, code=1)
    assert "its content changed" in result.stderr
    assert inserted(result.lines) == NUMBERS[: len(result.lines)]


def test_credentials_are_sent_and_never_shown(frun: Runner, http: WebServer) -> None:
    url = http.serve("/data", Reply(status=503), Reply(rows([1]) + b"not json\n"))
    result = read(frun, url.replace("//", "//ann:hunter2@") + "?token=sesame", code=3)
    assert http.requests[0]["Authorization"] == "Basic " + b64encode(b"ann:hunter2").decode()
    shown = result.stderr + str(frun.rejects())
    assert "/data" in shown
    assert "hunter2" not in shown
    assert "sesame" not in shown
