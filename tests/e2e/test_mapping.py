"""Files as people save them, the mapping of columns, and CSV for people."""

import csv
import io
import json

import pytest

from support.specs import from_file, json_lines, to_stdout

SQL = """
CREATE TABLE t (id INT NOT NULL, name VARCHAR, price DECIMAL(30, 2), sold DATE);
CREATE VIEW v AS SELECT * FROM t
"""
CLEAN = [
    {"id": 1, "name": "Zoë, Inc", "price": 1234.5, "sold": "2024-04-03"},
    {"id": 2, "name": None, "price": 7, "sold": "2024-12-25"},
]


def read(frun, name, content, config=None, *, sql=SQL, code=0, env=None):
    frun.write(name, content)
    data_format = {"name": name.rpartition(".")[2], "config": config or {}}
    connectors = [from_file("t", name, format=data_format), to_stdout("v")]
    result = frun.run({"sql": sql, "connectors": connectors}, "--once", code=code, env=env)
    return [record["insert"] for record in result.records]


@pytest.mark.parametrize(
    ("content", "config"),
    [
        ("\ufeffSold ; NAME;Id;x; price\r2024-04-03;Zoë, Inc;1;;1234.5\r2024-12-25;;2;y;7\r", {}),
        (
            "Sales,,,\r\nExported,2024-05-01,,\r\n,,,\r\nid,name,price,sold\r\n"
            '"1","Zoë, Inc","1234.50",2024-04-03 00:00:00,\r\n,,,\r\n\r\n 2,, 7 ,2024-12-25,,\r\n',
            {},
        ),
        (
            "sep=;\nid;name;price;sold\n1;Zoë, Inc;1.234,5;03.04.2024\n2;n/a;7;25.12.2024\n".encode(
                "cp1252"
            ),
            {
                "decimal_separator": ",",
                "date_format": "dd.MM.yyyy",
                "null_values": ["n/a"],
                "encoding": "windows-1252",
            },
        ),
        (
            "id\tname\tprice\tsold\r\n1\tZoë, Inc\t1234.5\t2024-04-03\r\n2\t\t7\t2024-12-25".encode(
                "utf-16"
            ),
            {},
        ),
        (
            "9,x,1,2024-01-01\nNo.|Who|Cost|When\n1|Zoë, Inc|1234.5|4/3/24\n2||7|12/25/24\n",
            {
                "skip_rows": 1,
                "columns": [
                    {"target": "id", "source": "no."},
                    {"target": "name", "source": "Who"},
                    {"target": "price", "index": 2},
                    {"target": "sold", "source": "When", "date_format": "M/d/yy"},
                ],
            },
        ),
    ],
)
def test_csv_as_people_save_it_gives_the_clean_rows(frun, content, config):
    assert read(frun, "in.csv", content, config) == CLEAN


def test_json_as_people_save_it_gives_the_clean_rows(frun):
    records = [
        {
            "SOLD": r["sold"],
            "Id": str(r["id"]),
            "extra": 10**30,
            "price": str(r["price"]),
            "name": r["name"],
        }
        for r in CLEAN
    ]
    content = "\ufeff" + json.dumps(records, indent=2).replace("\n", "\r\n")
    assert read(frun, "in.json", content) == CLEAN


def test_json_columns_by_path_and_source(frun):
    records = [
        {"key": {"ids": [0, 1]}, "full name": "Zoë, Inc", "Cost": "1.234,5", "at": 1712102400000},
        {"key": {"ids": [0, 2]}, "Cost": 7.000, "at": 1735084800000},
    ]
    columns = [
        {"target": "id", "path": "$.key.ids[1]"},
        {"target": "name", "path": "$['full name']"},
        {"target": "price", "source": "cost"},
        {"target": "sold", "source": "at", "date_format": "POSIXMILLIS"},
    ]
    config = {"columns": columns, "decimal_separator": ","}
    assert read(frun, "in.json", json_lines(records), config) == CLEAN


@pytest.mark.parametrize("name", ["in.csv", "in.json"])
def test_ambiguous_values_are_rejected_with_the_option_that_settles_them(frun, name):
    contents = {
        "in.csv": 'id,price,sold\n1,"1,234",\n2,,03/04/2024\n',
        "in.json": '{"id":1,"price":"1,234"}\n{"id":2,"sold":"03/04/2024"}\n',
    }
    assert read(frun, name, contents[name], code=3) == []
    number, date = (reject["reason"] for reject in frun.rejects())
    assert "`decimal_separator`" in number
    assert '`date_format` to "dd/MM/yyyy" or "MM/dd/yyyy"' in date
    settled = read(
        frun, name, contents[name], {"decimal_separator": ".", "date_format": "MM/dd/yyyy"}
    )
    assert [(row["price"], row["sold"]) for row in settled] == [(1234, None), (None, "2024-03-04")]


def test_the_hosts_time_zone_is_never_used(frun):
    sql = "CREATE TABLE t (a TIMESTAMP, b TIMESTAMP); CREATE VIEW v AS SELECT * FROM t"
    config = {
        "date_format": "dd-MM-yyyy HH:mm:ss",
        "columns": [
            {"target": "b", "index": 0, "timezone": "Asia/Kolkata"},
            {"target": "a", "index": 0},
        ],
    }
    rows = read(
        frun, "in.csv", "03-04-2024 12:00:00,x\n", config, sql=sql, env={"TZ": "Asia/Tokyo"}
    )
    assert rows == [{"a": "2024-04-03 12:00:00", "b": "2024-04-03 06:30:00"}]


def write_csv(frun, names, config):
    frun.write("in.json", json_lines({"=id": -1, "name": name} for name in names))
    sql = 'CREATE TABLE t ("=id" INT, name VARCHAR); CREATE VIEW v AS SELECT * FROM t'
    output = to_stdout("v", format={"name": "csv", "config": config})
    return frun.run(
        {"sql": sql, "connectors": [from_file("t", "in.json"), output]}, "--once"
    ).stdout


FORMULAS = ["=1+1", "+1", "-1", "@A1", "\t=1", " =1", '=HYPERLINK("x","y")']


def test_plain_csv_is_exact(frun):
    text = write_csv(frun, FORMULAS, {"headers": True})
    expected = [["=id", "name", "weight"], *(["-1", name, "1"] for name in FORMULAS)]
    assert list(csv.reader(io.StringIO(text))) == expected


def test_a_spreadsheets_cell_that_starts_like_a_formula_stays_text(frun):
    text = write_csv(frun, [*FORMULAS, "a;=1"], {"spreadsheet": True, "weights": False})
    assert text.startswith('\ufeff"\'=id",name\r\n')
    assert text.endswith('-1,"a;=1"\r\n')
    assert list(csv.reader(io.StringIO(text)))[1:-1] == [["-1", "'" + name] for name in FORMULAS]


def test_csv_output_with_another_quote_and_an_escape(frun):
    text = write_csv(frun, ["it's a \\"], {"quote": "'", "escape": "\\", "weights": False})
    assert text == "-1,'it\\'s a \\\\'\n"
