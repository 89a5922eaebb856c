"""The nexmark input: its distributions, its steps and its options."""

import json
import string
from collections import Counter

import duckdb
import pytest
from pytest import approx

from support.runner import REPOSITORY, Runner
from support.specs import to_stdout, transport

COLUMNS = {
    "person": "id BIGINT, name VARCHAR, email VARCHAR, card VARCHAR, city VARCHAR, state VARCHAR,"
    " date_time TIMESTAMP, extra VARCHAR",
    "auction": "id BIGINT, item VARCHAR, description VARCHAR, initial_bid BIGINT, reserve BIGINT,"
    " date_time TIMESTAMP, expires TIMESTAMP, seller BIGINT, category BIGINT, extra VARCHAR",
    "bid": "auction BIGINT, bidder BIGINT, price BIGINT, channel VARCHAR, url VARCHAR,"
    " date_time TIMESTAMP, extra VARCHAR",
}
EVENTS = 200_000
COUNTS = """CREATE VIEW v AS SELECT p, a, b FROM (SELECT COUNT(*) AS p FROM person),
  (SELECT COUNT(*) AS a FROM auction), (SELECT COUNT(*) AS b FROM bid)"""


def spec_of(views, outputs=None, **options):
    inputs = [{"table": table, "transport": transport("nexmark", table=table)} for table in COLUMNS]
    inputs[1]["transport"]["config"]["options"] = options
    tables = "".join(f"CREATE TABLE {table} ({columns});" for table, columns in COLUMNS.items())
    return {"sql": tables + views, "connectors": inputs + (outputs or [to_stdout("v")])}


def inserts(result):
    return [record["insert"] for record in result.records if "insert" in record]


def load_events(frun, **options):
    """The three tables in DuckDB, each with the number of its events."""
    views = "".join(f"CREATE VIEW all_{table} AS SELECT * FROM {table};" for table in COLUMNS)
    outputs = [
        {
            "view": f"all_{table}",
            "transport": transport("file_output", path=f"{table}.csv"),
            "format": {"name": "csv", "config": {"weights": False}},
        }
        for table in COLUMNS
    ]
    frun.run(spec_of(views, outputs, **options), "--once")
    database = duckdb.connect(config={"threads": 1})
    interval = options.get("event_interval", 10)
    for table, columns in COLUMNS.items():
        database.execute(f"""
            CREATE TABLE {table} ({columns});
            COPY {table} FROM '{frun.folder / table}.csv' (HEADER false, NULLSTR 'NULL');
            ALTER TABLE {table} ADD event BIGINT;
            UPDATE {table} SET event = epoch_ms(date_time) // {interval}""")
    return database


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    return load_events(Runner(tmp_path_factory.mktemp("nexmark")), events=EVENTS)


def one(database, query):
    return database.execute(query).fetchone()


def test_each_epoch_has_a_person_three_auctions_and_46_bids(events):
    for table, places in [("person", [0]), ("auction", [1, 2, 3]), ("bid", range(4, 50))]:
        numbers = [row[0] for row in events.execute(f"SELECT event FROM {table}").fetchall()]
        assert numbers == [start + place for start in range(0, EVENTS, 50) for place in places]
    assert one(events, "SELECT bool_and(id = 1000 + event // 50) FROM person") == (True,)
    assert one(events, "SELECT bool_and(id = 999 + event // 50 * 3 + event % 50) FROM auction")[0]


def test_half_of_the_bids_are_for_the_hot_auction_and_the_others_for_recent_ones(events):
    hot, least, most, mean = one(
        events,
        """SELECT avg(is_hot::INT), min(age), max(age), avg(age) FILTER (NOT is_hot) FROM (
             SELECT 1002 + event // 50 * 3 AS last, last - auction AS age,
               auction = last // 100 * 100 AS is_hot FROM bid WHERE event > 2000)""",
    )
    assert (hot, least, most, mean) == (approx(0.505, abs=0.006), 0, 100, approx(50, abs=0.5))
    assert one(events, "SELECT min(auction), min(bidder) FROM bid") == (1000, 1000)


@pytest.mark.parametrize("table, column, place", [("bid", "bidder", 1), ("auction", "seller", 0)])
def test_three_in_four_people_are_hot_and_the_others_active(events, table, column, place):
    hot, least, most = one(
        events,
        f"""SELECT avg(({column} = last // 100 * 100 + {place})::INT),
              min({column} - last), max({column} - last)
            FROM (SELECT *, 1000 + event // 50 AS last FROM {table})""",
    )
    assert hot == approx(0.75, abs=0.015)
    assert -999 <= least < -990
    assert most == 10


@pytest.mark.parametrize(
    "price, table",
    [("price", "bid"), ("initial_bid", "auction"), ("reserve - initial_bid", "auction")],
)
def test_prices_are_uniform_in_their_logarithm(events, price, table):
    deciles = [i / 10 for i in range(11)]
    (found,) = one(events, f"SELECT quantile_cont(log10({price}), {deciles}) FROM {table}")
    assert found == approx([2 + 6 * decile for decile in deciles], abs=0.09)
    assert found[0] >= 2 and found[-1] <= 8


def test_columns_are_independent(events):
    assert one(
        events,
        """SELECT corr(log(price), length(extra)), corr(log(price), (auction % 100 = 0)::INT),
             corr((auction % 100 = 0)::INT, (bidder % 100 = 1)::INT),
             corr(log(price), (channel = 'Apple')::INT) FROM bid""",
    ) == approx([0] * 4, abs=0.01)


def test_channels_keep_their_urls(events):
    shares = dict(
        events.execute(
            """SELECT regexp_replace(channel, '-\\d{1,4}$', ''), count(*) / sum(count(*)) OVER ()
               FROM bid GROUP BY 1"""
        ).fetchall()
    )
    assert shares.pop("channel") == approx(0.01, abs=0.001)
    assert shares == approx(dict.fromkeys(["Google", "Facebook", "Baidu", "Apple"], 0.2475), 0.02)
    urls = events.execute("SELECT DISTINCT channel, url FROM bid").fetchall()
    assert len(urls) == len(dict(urls))
    assert dict(urls)["Facebook"] == "https://www.nexmark.com/meta/item.htm?query=1"
    ids = [(channel, url.split("&channel_id=")[1]) for channel, url in urls if "&" in url]
    assert len(ids) / len(urls) == approx(0.9, abs=0.03)
    assert all(channel == f"channel-{int(f'{int(id_):032b}'[::-1], 2)}" for channel, id_ in ids)


def test_auctions_last_until_about_a_hundred_more_have_opened(events):
    lengths = "SELECT epoch_ms(expires) - epoch_ms(date_time) AS ms FROM auction"
    least, mean, most = one(events, f"SELECT min(ms), avg(ms), max(ms) FROM ({lengths})")
    assert 1 <= least < 50 and 33_270 < most <= 33_320 and mean == approx(16_660, 0.02)
    assert one(events, "SELECT list_sort(list(DISTINCT category)) FROM auction") == (
        [10, 11, 12, 13, 14],
    )


def test_texts_have_their_forms(events):
    assert one(
        events,
        r"""SELECT count(DISTINCT name), count(DISTINCT city), count(DISTINCT state),
              bool_and(email ~ '\w{3,7}@\w{3,5}\.com'), bool_and(card ~ '(\d{4} ){3}\d{4}')
            FROM person""",
    ) == (99, 10, 6, True, True)
    assert one(
        events,
        """SELECT min(length(item)), max(length(item)), min(length(description)),
             max(length(description)) FROM auction""",
    ) == (3, 20, 3, 100)


def test_extra_pads_to_the_average_size_with_fresh_letters(events):
    for table, size, average in [
        ("person", "8 + length(name || email || card || city || state || extra)", 200),
        ("auction", "48 + length(item || description || extra)", 500),
        ("bid", "32 + length(extra)", 100),
    ]:
        assert one(events, f"SELECT avg({size}) FROM {table}") == (approx(average, 0.005),)
    assert one(
        events, "SELECT min(length(extra)), max(length(extra)), count(DISTINCT extra[:12]) FROM bid"
    ) == (54, 82, EVENTS * 46 // 50)
    letters = Counter(one(events, "SELECT string_agg(extra, '') FROM auction")[0])
    assert set(letters) == set(string.ascii_letters + string.digits)
    assert max(letters.values()) < 1.03 * min(letters.values())


def test_the_benchmarks_options_change_the_model(frun):
    database = load_events(
        frun,
        events=10_003,
        event_interval=7,
        person_proportion=2,
        auction_proportion=5,
        bid_proportion=3,
        avg_bid_byte_size=0,
        hot_auction_ratio=1,
        num_in_flight_auctions=3,
    )
    assert one(database, "SELECT count(*), max(id), max(event) FROM person") == (2002, 3001, 10_001)
    assert one(database, "SELECT count(*), max(event) FROM auction") == (5001, 10_002)
    assert one(
        database, "SELECT count(*), max(extra), max(1004 + event // 10 * 5 - auction) FROM bid"
    ) == (3000, "", 3)


def test_rows_depend_only_on_the_seed(frun):
    def bids(columns="*", workers="1", **options):
        spec = spec_of(f"CREATE VIEW v AS SELECT {columns} FROM bid", events=6000, **options)
        return inserts(frun.run(spec, "--once", "--workers", workers))

    first = bids()
    assert (
        bids(workers="3", threads=1, max_step_size_per_thread=777, batch_size_per_thread=1) == first
    )
    assert bids("url, extra") == [{"url": row["url"], "extra": row["extra"]} for row in first]
    assert not {row["extra"] for row in bids(seed=1)} & {row["extra"] for row in first}


def counts_after(events):
    places = [event % 50 for event in range(events % 50)]
    epochs = events // 50
    return {
        "p": epochs + sum(place == 0 for place in places),
        "a": 3 * epochs + sum(1 <= place <= 3 for place in places),
        "b": 46 * epochs + sum(place > 3 for place in places),
    }


@pytest.mark.parametrize("flags", [["--once"], []])
@pytest.mark.parametrize("batch, most, step", [(1, 1, 2), (7, 10, 28), (1000, 2500, 6000)])
def test_each_step_takes_the_same_events_of_all_tables(frun, flags, batch, most, step):
    total = 30 * step + 1
    spec = spec_of(
        COUNTS, events=total, threads=2, batch_size_per_thread=batch, max_step_size_per_thread=most
    )
    process = frun.start(spec, *flags)
    process.wait_for_lines(61)
    result = process.wait() if flags else process.stop()
    assert inserts(result) == [counts_after(n) for n in [*range(step, total, step), total]]


def test_a_stop_ends_all_tables_at_the_same_event(frun):
    process = frun.start(spec_of(COUNTS, events=10**12))
    process.wait_for_lines(5)
    counts = inserts(process.stop())
    assert counts == [counts_after(40_000 * step) for step in range(1, len(counts) + 1)]


def test_no_events(frun):
    assert inserts(frun.run(spec_of(COUNTS, events=0), "--once")) == [counts_after(0)]


def test_felderas_connectors_run_as_they_are(frun):
    connector = {
        "transport": transport("nexmark", table="bid", options={"events": 100}),
        "format": {"name": "csv"},
    }
    sql = f"""CREATE TABLE bid ({COLUMNS["bid"]}) WITH ('connectors' = '{json.dumps([connector])}');
              CREATE VIEW v AS SELECT COUNT(*) AS n FROM bid"""
    assert frun.run(frun.write("program.sql", sql), "--final").records == [{"n": 92}]


def test_the_example_answers_as_duckdb_does(frun, events):
    example = REPOSITORY / "configs/generators/nexmark.yaml"
    result = frun.run(example, "--final", "--set", f"EVENTS={EVENTS}")
    expected = events.execute(
        """SELECT category, sum(price) // count(*) FROM (
             SELECT category, max(price) AS price FROM auction a JOIN bid b ON id = b.auction
             WHERE b.date_time BETWEEN a.date_time AND expires GROUP BY id, category)
           GROUP BY category ORDER BY category"""
    ).fetchall()
    assert [(row["category"], row["price"]) for row in result.records] == expected


@pytest.mark.parametrize(
    "columns, connector, place, message",
    [
        (COLUMNS["bid"], "config: {table: bids}}", "bids", 'did you mean "bid"?'),
        (COLUMNS["bid"], "}", "nexmark", 'needs "table"'),
        (COLUMNS["bid"], "config: {table: bid, options: {event: 1}}}", "event", '"events"?'),
        (COLUMNS["bid"], "config: {table: bid, options: {threads: 0}}}", "0", "from 1 to 1024"),
        (
            COLUMNS["bid"],
            "config: {table: bid, options: {max_step_size_per_thread: 100000000}}}",
            "max_step",
            "a step would have 400000000 events",
        ),
        (COLUMNS["bid"], "config: {table: bid}}, format: json", "json", "takes no format"),
        (COLUMNS["bid"], "config: {table: person}}", "nexmark", "needs 8 columns, not 7"),
        (
            COLUMNS["bid"].replace("price BIGINT", "price INT"),
            "config: {table: bid}}",
            "nexmark",
            'column "price" is INTEGER, not BIGINT',
        ),
    ],
)
def test_a_fault_is_shown_at_its_place(frun, columns, connector, place, message):
    line = f"connectors: [{{table: t, transport: {{name: nexmark, {connector}}}]"
    spec = frun.spec(f"sql: CREATE TABLE t ({columns})\n{line}")
    stderr = frun.command("check", spec, code=2).stderr
    assert f":2:{line.index(place) + 1}: error" in stderr
    assert message in stderr


def test_options_are_given_once(frun):
    spec = spec_of(COUNTS, events=1)
    spec["connectors"][2]["transport"]["config"]["options"] = {"events": 2}
    assert 'has "options" already' in frun.command("check", frun.spec(spec), code=2).stderr
