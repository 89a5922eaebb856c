"""CREATE TYPE and CREATE FUNCTION: their faults, and functions in libraries that are built here."""

import shutil
import subprocess

import pytest

from support.runner import REPOSITORY
from support.specs import from_stdin, json_lines, to_stdout

HEADER = REPOSITORY / "core/functions/native/feldera_run.h"
TABLE = "CREATE TABLE t (n INT); "


def build(folder, source, library, *flags, compiler=("cc", "-std=c99")):
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    command = [*compiler, *warnings, "-shared", "-fPIC", "-I", HEADER.parent, *flags]
    subprocess.run([*command, "-o", library, source], cwd=folder, check=True)


def library_of(frun, code, *flags, name="functions", **options):
    frun.write(f"{name}.c", f'#include "feldera_run.h"\n{code}\n')
    build(frun.folder, f"{name}.c", f"{name}.so", *flags, **options)
    return f"{name}.so"


def faults_of(frun, sql, **keys):
    return frun.command("check", frun.spec({"sql": sql, **keys}), code=2).stderr


def run_steps(frun, sql, library, steps):
    spec = frun.spec({"sql": sql, "libraries": library, "tests": [{"steps": steps}]})
    result = frun.command("test", spec, code=None)
    assert result.code == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("CREATE FUNCTION f(x INT) RETURNS INT AS f(x - 1)", "a function that calls itself"),
        ("CREATE FUNCTION f(x INT) RETURNS INT AS n", 'no column "n"'),
        ("CREATE FUNCTION f(x INT) RETURNS INT AS SUM(x)", "cannot be used in a function's body"),
        ("CREATE FUNCTION f(x INT) RETURNS INT AS (SELECT n FROM t)", "a function's body"),
        ("CREATE FUNCTION f(x INT, x INT) RETURNS INT AS 1", '"x" appears twice'),
        ("CREATE FUNCTION f(x INT) RETURNS INT AS ARRAY[x]", "INTEGER ARRAY"),
        ("CREATE FUNCTION f() RETURNS INT AS 1", "f takes 0 arguments, not 1"),
        ("CREATE FUNCTION f(x INT ARRAY) RETURNS INT AS 1", "argument 1 of f"),
        ("CREATE FUNCTION f(x INT) RETURNS INT", "the spec names no library"),
        ("CREATE LINEAR AGGREGATE f(x INT) RETURNS INT", "CREATE AGGREGATE is not supported"),
        ("CREATE TYPE f AS (next f ARRAY)", "a type that contains itself"),
        ("CREATE TYPE f AS (a INT); CREATE TYPE f AS INT", 'type "f" is defined twice'),
        ("CREATE TYPE f AS (a INT); CREATE TYPE text AS INT", "the name of a built-in type"),
    ],
)
def test_a_faulty_definition_or_call_is_one_fault(frun, sql, message):
    faults = faults_of(frun, f"{TABLE}{sql}; CREATE VIEW v AS SELECT f(n) AS c FROM t")
    assert message in faults
    assert faults.count("error:") == 1


def test_functions_that_double_at_each_level_are_refused(frun):
    sql = "CREATE FUNCTION f0(x INT) RETURNS INT AS x + x;"
    for level in range(1, 60):
        sql += f"CREATE FUNCTION f{level}(x INT) RETURNS INT AS f{level - 1}(f{level - 1}(x));"
    assert "more than 10000 parts" in faults_of(frun, TABLE + sql)


def test_calls_that_double_at_each_level_are_refused(frun):
    sql = "CREATE FUNCTION f(x INT) RETURNS INT AS x + x;"
    sql += f"CREATE VIEW v AS SELECT {'f(' * 60}n{')' * 60} AS c FROM t"
    assert "parts once written out" in faults_of(frun, TABLE + sql)


def test_the_example_decodes_its_frames(frun):
    folder = shutil.copytree(REPOSITORY / "configs/weather-frames", frun.folder / "example")
    build(folder, "frames.c", "libframes.so")
    assert frun.command("test", folder / "pipeline.yaml").lines[-1] == "2 passed, 0 failed"
    restarted = frun.command("test", folder / "pipeline.yaml", "--restarts")
    assert restarted.lines[-1] == "2 passed, 0 failed"
    stations = frun.run(folder / "pipeline.yaml", "--final").records
    assert sorted(list(station.values()) for station in stations) == [
        ["harbor", 4, 69.98, "2024-06-01 14:00:00", 68],
        ["summit", 3, 29.3, "2024-06-01 13:00:00", 90],
    ]


# Each type, with its spelling in a signature and a value.
VALUES = [
    ("BOOLEAN", "boolean", True),
    ("TINYINT", "integer", -128),
    ("BIGINT UNSIGNED", "wide", 2**64 - 1),
    ("DECIMAL(18, 2)", "integer", "-12.34"),
    ("DECIMAL(38, 2)", "wide", "-123456789012345678901234567890.12"),
    ("REAL", "real", 0.1),
    ("DOUBLE", "real", -1e300),
    ("CHAR(3)", "bytes", "é  "),
    ("VARCHAR", "bytes", "a text that is not inline"),
    ("VARBINARY", "bytes", "0001ff00"),
    ("DATE", "integer", "1969-12-31"),
    ("TIME", "integer", "23:59:59.999999999"),
    ("TIMESTAMP", "integer", "2024-02-29 01:02:03.000004"),
    ("TIMESTAMP WITH TIME ZONE", "integer", "2024-02-29 01:02:03+00:00"),
    ("UUID", "wide", "f0000000-0000-0000-0000-000000000001"),
    ("VARBINARY ARRAY", "array(bytes)", ["0001", None, "", "0100"]),
    ("MAP<VARCHAR, DOUBLE ARRAY>", "map(bytes, array(real))", {"b": [], "a": [1.5]}),
    ("ROW(a INT NULL, b BOOLEAN NULL)", "row(integer, boolean)", [None, False]),
]


@pytest.mark.parametrize("compiler", [("cc", "-std=c99"), ("c++", "-xc++", "-fvisibility=hidden")])
def test_every_type_goes_to_a_library_and_back(frun, compiler):
    code, sql, columns, calls = "", "", [], []
    for i, (name, shape, _) in enumerate(VALUES):
        code += f'FRUN_FUNCTION(same{i}, "({shape}) -> {shape}") {{ return args[0]; }}\n'
        sql += f"CREATE FUNCTION same{i}(x {name}) RETURNS {name};\n"
        columns.append(f"c{i} {name}")
        calls.append(f"same{i}(c{i}) AS c{i}")
    sql += f"CREATE TABLE t ({', '.join(columns)});"
    sql += f"CREATE VIEW v AS SELECT {', '.join(calls)} FROM t"
    rows = [[value for _, _, value in VALUES], [None] * len(VALUES)]
    steps = [{"insert": {"t": rows}, "contents": {"v": rows}}]
    run_steps(frun, sql, library_of(frun, code, compiler=compiler), steps)


@pytest.mark.parametrize(
    ("result", "shape", "returned", "outcome"),
    [
        ("UUID", "wide", "frun_wide(1, 2)", ["00000000-0000-0001-0000-000000000002"]),
        ("VARCHAR(2) ARRAY", "array(bytes)", "frun_list(&text, 1)", [["ab"]]),
        ("INT", "integer", 'frun_fail(call, "out of cheese")', "out of cheese"),
        ("INT NOT NULL", "integer", "frun_null()", "NULL as the result of f"),
        ("INT", "integer", "text", "a result of the wrong kind"),
        ("TINYINT", "integer", "frun_integer(128)", "outside the range of its type"),
        ("TIME", "integer", "frun_integer(-1)", "outside the range of its type"),
        ("VARCHAR", "bytes", r'frun_bytes("\xff", 1)', "not UTF-8"),
        ("ROW(a TEXT, b TEXT)", "row(bytes, bytes)", "frun_list(&text, 1)", "number of items"),
    ],
)
def test_a_result_is_checked_against_its_type(frun, result, shape, returned, outcome):
    code = f"""FRUN_FUNCTION(f, "(integer) -> {shape}") {{
      static const frun_value text = {{FRUN_BYTES, {{.bytes = {{"abc", 3}}}}}};
      (void)text;
      return {returned};
    }}"""
    sql = f"{TABLE}CREATE FUNCTION f(x INT) RETURNS {result}; CREATE VIEW v AS SELECT f(n) FROM t"
    expected = {"error": outcome} if isinstance(outcome, str) else {"contents": {"v": [outcome]}}
    run_steps(frun, sql, library_of(frun, code), [{"insert": {"t": [[1]]}, **expected}])


HALF = """FRUN_FUNCTION(half, "(integer) -> integer") {
  if (args[0].kind != FRUN_INTEGER) __builtin_trap();
  if (args[0].as.integer % 2 != 0) return frun_fail(call, "odd number");
  return frun_integer(args[0].as.integer / 2);
}"""
HALF_SQL = TABLE + "CREATE FUNCTION half(x INT NOT NULL) RETURNS INT;"


def test_a_library_sees_no_excluded_row_and_no_null_that_it_ruled_out(frun):
    sql = HALF_SQL + "CREATE VIEW v AS SELECT half(n) AS h FROM t WHERE n IS DISTINCT FROM 3"
    steps = [
        {"insert": {"t": [[3], [4]]}, "contents": {"v": [[2]]}},
        {"insert": {"t": [[None], [6]]}, "error": "NULL as argument 1 of half"},
        {"delete": {"t": [[4]]}, "contents": {"v": [[3]]}},
    ]
    run_steps(frun, sql, library_of(frun, HALF), steps)


def test_a_function_runs_on_many_workers_and_its_error_names_the_row(frun):
    spec = {
        "sql": HALF_SQL + "CREATE VIEW v AS SELECT SUM(CAST(half(n) AS BIGINT)) AS total FROM t",
        "libraries": [library_of(frun, HALF)],
        "connectors": [from_stdin("t"), to_stdout("v")],
    }
    rows = json_lines({"n": 2 * n} for n in range(50_000))
    result = frun.run(spec, "--final", "--workers", "4", stdin=rows)
    assert result.records == [{"total": sum(range(50_000))}]
    message = frun.run(spec, "--final", stdin='{"n": 7}\n', code=1).stderr
    assert "view v" in message
    assert "odd number in half(n), for the row (n = 7)" in message


def test_a_library_that_cannot_be_loaded_is_one_fault(frun):
    frun.write("text.so", "not a library, though it is long enough to have the header of one")
    needy = library_of(frun, "void absent(void); void needy(void) { absent(); }")
    for path, reason in [
        ("missing.so", "No such file"),
        (".", "not a file"),
        ("text.so", "invalid ELF header"),
        (needy, "undefined symbol: absent"),
    ]:
        faults = faults_of(frun, HALF_SQL, libraries=[path])
        assert "cannot load the library" in faults
        assert reason in faults
        assert faults.count("error:") == 1


def test_a_function_must_be_in_one_library_with_its_signature_and_version(frun):
    half = library_of(frun, HALF)
    missing = faults_of(frun, "CREATE FUNCTION third(x REAL) RETURNS TEXT ARRAY", libraries=half)
    assert 'FRUN_FUNCTION(third, "(real) -> array(bytes)")' in missing
    other = faults_of(frun, "CREATE FUNCTION half(x TEXT) RETURNS INT", libraries=half)
    assert 'has the signature "(integer) -> integer"' in other
    variant = faults_of(frun, "CREATE FUNCTION half(x VARIANT) RETURNS INT", libraries=half)
    assert "cannot take or give a VARIANT" in variant
    copy = library_of(frun, HALF, name="copy")
    assert "is in both" in faults_of(frun, HALF_SQL, libraries=[half, copy])
    newer = library_of(frun, f"#undef FRUN_ABI_VERSION\n#define FRUN_ABI_VERSION 99\n{HALF}")
    assert "version 99 of feldera_run.h, not 1" in faults_of(frun, HALF_SQL, libraries=newer)


def test_state_refuses_a_library_that_has_changed(frun):
    sql = """CREATE FUNCTION f(x BIGINT) RETURNS BIGINT;
    CREATE TABLE t (n BIGINT); CREATE VIEW v AS SELECT DISTINCT f(n) FROM t"""
    frun.write("t.json", '{"n": 1}\n')
    source = {"name": "file_input", "config": {"path": "t.json"}}
    for factor, code in (2, 0), (2, 0), (3, 2):
        body = f"frun_value result = args[0]; result.as.integer *= {factor}; return result;"
        library = library_of(frun, f'FRUN_FUNCTION(f, "(integer) -> integer") {{ {body} }}')
        spec = {
            "sql": sql,
            "libraries": library,
            "connectors": [{"table": "t", "transport": source}],
        }
        result = frun.run(spec, "--once", "--state-dir", "state", "--print", "v", code=code)
    assert 'function "f"' in result.stderr
