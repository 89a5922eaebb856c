#include <doctest/doctest.h>

#include "core/data/text.hpp"
#include "core/plan/binder.hpp"

namespace frun::binder {
namespace {

constexpr std::string_view kTables =
    "CREATE TABLE t (id INT PRIMARY KEY, a INT, name VARCHAR NOT NULL);"
    "CREATE TABLE u (id BIGINT NOT NULL, a INT NOT NULL, \"Price\" DECIMAL(6, 2));";

struct Bound {
  explicit Bound(const std::string& sql)
      : program(bind_program(SourceText::file("f", std::string(kTables) + sql),
                             {{"REGION", "north"}}, faults)) {}

  Diagnostics faults;
  Program program;
};

/// Each fault as "[text] message; hint".
std::string program_faults(const std::string& sql) {
  std::string text;
  for (const Diagnostic& fault : Bound(sql).faults) {
    text += (text.empty() ? "[" : "\n[") + std::string(fault.span.text().substr(0, 40)) + "] " +
            fault.message;
    text += fault.hint.empty() ? "" : "; " + fault.hint;
  }
  return text;
}

std::string query_faults(const std::string& query) {
  return program_faults("CREATE VIEW v AS " + query);
}

View view_of(const std::string& query) {
  const Bound bound("CREATE VIEW v AS " + query);
  REQUIRE_MESSAGE(bound.faults.empty(), query_faults(query));
  return bound.program.views.back();
}

/// A column that can be NULL ends in "?".
std::string describe_schema(const Schema& schema) {
  std::string text;
  for (const Field& field : schema) {
    text += (text.empty() ? "" : ", ") + field.name + " " + field.type.to_string();
    text += field.nullable ? "?" : "";
  }
  return text;
}

std::string schema_of(const std::string& query) { return describe_schema(view_of(query).schema); }

std::string constant_of(const std::string& expr) {
  const View view = view_of("VALUES " + expr);
  const DataType& type = view.schema[0].type;
  return type.to_string() + " " +
         format_value(type, std::get<ValuesNode>(view.root->op).rows[0].values[0]);
}

/// `count` copies of `pattern`, with @ as the copy's number and # as the one before.
std::string series(std::string_view pattern, size_t count) {
  std::string text;
  for (size_t i = 1; i <= count; ++i) {
    for (const char c : pattern) {
      text += c == '@' ? std::to_string(i) : c == '#' ? std::to_string(i - 1) : std::string(1, c);
    }
  }
  return text;
}

bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST_CASE("bind: a table has its types, key, defaults and properties") {
  const Bound bound(R"(CREATE TABLE w (a INT8, "B" TEXT DEFAULT PARAM('REGION') || '!', c CHAR,
      d NUMERIC DEFAULT -2 NOT NULL, e TIMESTAMP(3), f FLOAT FOREIGN KEY REFERENCES z(f),
      PRIMARY KEY (c, a)) WITH ('append_only' = 'TRUE', 'check_deletes' = 'false',
      'connectors' = '[]', 'expected_size' = '10'))");
  REQUIRE(bound.faults.empty());
  const Table& table = bound.program.tables.back();
  CHECK(describe_schema(table.schema) ==
        "a BIGINT, B VARCHAR?, c CHAR(1), d DECIMAL(38, 0), e TIMESTAMP?, f DOUBLE?");
  CHECK(table.schema[1].quoted);
  CHECK(table.primary_key == std::vector<size_t>{2, 0});
  CHECK(format_value(table.schema[1].type, table.defaults[1]) == "north!");
  CHECK(format_value(table.schema[3].type, table.defaults[3]) == "-2");
  CHECK(is_null(table.defaults[0]));
  CHECK(table.append_only == true);
  CHECK(!table.check_deletes);
  CHECK(table.connectors->text() == "[]");
}

TEST_CASE("bind: several columns that say PRIMARY KEY make one key") {
  const Bound bound("CREATE TABLE w (a INT PRIMARY KEY, b INT, c INT PRIMARY KEY)");
  REQUIRE(bound.faults.empty());
  CHECK(bound.program.tables.back().primary_key == std::vector<size_t>{0, 2});
}

TEST_CASE("bind: faults of tables") {
  CHECK(program_faults("CREATE TABLE w (a INTGER, b DECIMAL(5, 6), c INT(4))") ==
        "[INTGER] there is no type \"intger\"; did you mean \"INTEGER\"?\n"
        "[DECIMAL(5, 6)] the scale of this DECIMAL must be from 0 to 5\n"
        "[INT(4)] INT takes no precision or length");
  CHECK(program_faults("CREATE TABLE w (a INT) WITH ('apend_only' = '', 'materialized' = 'yes')") ==
        "['apend_only'] a table has no property 'apend_only'; did you mean \"append_only\"?\n"
        "['yes'] property 'materialized' must be 'true' or 'false'");
  CHECK(program_faults("CREATE TABLE t (a INT)") == "[t] \"t\" is defined twice");
  CHECK(mentions(program_faults("CREATE TABLE w (a INT, A INT)"), "appears twice in table"));
  CHECK(mentions(program_faults("CREATE TABLE w (a INT PRIMARY KEY, PRIMARY KEY (a))"), "already"));
  CHECK(mentions(program_faults("CREATE TABLE w (a INT PRIMARY KEY DEFAULT NULL)"), "is NOT NULL"));
  CHECK(mentions(program_faults("CREATE TABLE w (a TINYINT DEFAULT 300)"), "cannot be computed"));
  CHECK(mentions(program_faults("CREATE TABLE w (a VARIANT DEFAULT CONNECTOR_METADATA(1))"),
                 "takes no arguments"));
  CHECK(mentions(program_faults("CREATE VIEW w AS SELECT CONNECTOR_METADATA()"), "DEFAULT"));
}

TEST_CASE("bind: literals take the narrowest type") {
  CHECK(constant_of("-2147483648") == "INTEGER -2147483648");
  CHECK(constant_of("2147483648") == "BIGINT 2147483648");
  CHECK(constant_of("-9223372036854775808") == "BIGINT -9223372036854775808");
  CHECK(constant_of("9223372036854775808") == "DECIMAL(19, 0) 9223372036854775808");
  CHECK(constant_of("-001.50") == "DECIMAL(3, 2) -1.50");
  CHECK(constant_of("15e-1") == "DOUBLE 1.5");
  CHECK(constant_of("x'0aFF'") == "VARBINARY 0aff");
  CHECK(constant_of("DATE '2024-02-29'") == "DATE 2024-02-29");
  CHECK(constant_of("INTERVAL -'1 2' DAYS TO HOURS") == "INTERVAL DAY TO HOUR -1 02");
  CHECK(constant_of("INTERVAL 2 WEEKS") == "INTERVAL DAY +14");
  CHECK(constant_of("(DATE '2024-03-01' - DATE '2024-02-01') DAYS") == "INTERVAL DAY +29");
  CHECK(constant_of("(DATE '2024-03-01' - DATE '2022-12-02') YEARS TO MONTHS") ==
        "INTERVAL YEAR TO MONTH +1-02");
  CHECK(query_faults("VALUES DATE '2023-02-29'") ==
        "[DATE '2023-02-29'] this is not a valid DATE; write it like '2024-01-31'");
  CHECK(mentions(query_faults("VALUES 1" + std::string(38, '0')), "more than 38 digits"));
  CHECK(mentions(query_faults("VALUES 1e999"), "too large"));
  CHECK(mentions(query_faults("VALUES x'abc'"), "not a valid VARBINARY"));
  CHECK(mentions(query_faults("VALUES INTERVAL '1' MONTH TO DAY"), "cannot run from month to day"));
}

TEST_CASE("bind: columns are named as in Feldera") {
  CHECK(schema_of("SELECT t.id, a + 1, name AS \"N\", a AS 'Day' FROM t") ==
        "id INTEGER, EXPR$1 INTEGER?, N VARCHAR, Day INTEGER?");
  CHECK(
      schema_of("SELECT x.* EXCLUDE (name), y.* EXCEPT (a) REPLACE (TRUE AS name) FROM t x, t y") ==
      "id INTEGER, a INTEGER?, id0 INTEGER, name BOOLEAN");
  CHECK(schema_of("SELECT t.id, u.id, TRUE AS id FROM t, u") ==
        "id INTEGER, id0 BIGINT, id1 BOOLEAN");
  CHECK(schema_of("SELECT * EXCLUDE (t.id, u.a, name, \"Price\") FROM t, u") ==
        "a INTEGER?, id BIGINT");
}

TEST_CASE("bind: outer joins and set operations make columns nullable") {
  const std::string columns = "SELECT t.id, u.a FROM t ";
  CHECK(schema_of(columns + "JOIN u ON TRUE") == "id INTEGER, a INTEGER");
  CHECK(schema_of(columns + "LEFT JOIN u ON TRUE") == "id INTEGER, a INTEGER?");
  CHECK(schema_of(columns + "RIGHT JOIN u ON TRUE") == "id INTEGER?, a INTEGER");
  CHECK(schema_of(columns + "FULL JOIN u ON TRUE") == "id INTEGER?, a INTEGER?");
  CHECK(schema_of("SELECT id, a FROM u UNION SELECT id, a FROM t") == "id BIGINT, a INTEGER?");
  CHECK(schema_of("VALUES (1, NULL), (2.5, 'a')") == "EXPR$0 DECIMAL(11, 1), EXPR$1 VARCHAR?");
}

TEST_CASE("bind: an aggregate is nullable where a group can give it no value") {
  CHECK(schema_of("SELECT MAX(id) m, COUNT(a) c FROM t") == "m INTEGER?, c BIGINT");
  CHECK(schema_of("SELECT MAX(id) + 1 m, MAX(a) n, MAX(id) FILTER (WHERE a > 0) f FROM t "
                  "GROUP BY name") == "m INTEGER, n INTEGER?, f INTEGER?");
}

TEST_CASE("bind: subqueries and grouping sets are nullable only where they can be NULL") {
  CHECK(
      schema_of("SELECT EXISTS (TABLE u) e, id IN (SELECT id FROM u) i, a IN (SELECT a FROM u) n, "
                "id > ALL (SELECT a FROM u) g, (SELECT id FROM u) s FROM t") ==
      "e BOOLEAN, i BOOLEAN, n BOOLEAN?, g BOOLEAN, s BIGINT?");
  CHECK(schema_of("SELECT id, name, GROUPING(name) g FROM t GROUP BY id, ROLLUP (name)") ==
        "id INTEGER, name VARCHAR?, g BIGINT");
  CHECK(schema_of("SELECT s.* FROM t, LATERAL (SELECT id, a) s") == "id INTEGER, a INTEGER?");
}

TEST_CASE("bind: PIVOT names a column by its value and its aggregate") {
  CHECK(schema_of("SELECT * FROM t PIVOT (MAX(id), COUNT(*) AS n FOR name IN ('x', 'y' AS y))") ==
        "a INTEGER?, 'x' INTEGER?, 'x'_n BIGINT, y INTEGER?, y_n BIGINT");
}

TEST_CASE("bind: USING and NATURAL put the shared columns first") {
  CHECK(schema_of("SELECT * FROM t JOIN u USING (id)") ==
        "id BIGINT, a INTEGER?, name VARCHAR, a0 INTEGER, Price DECIMAL(6, 2)?");
  CHECK(schema_of("SELECT * FROM t NATURAL RIGHT JOIN u") ==
        "id BIGINT, a INTEGER, name VARCHAR?, Price DECIMAL(6, 2)?");
  CHECK(schema_of("SELECT t.* FROM t JOIN u USING (a)") == "id INTEGER, a INTEGER?, name VARCHAR");
}

TEST_CASE("bind: ORDER BY adds the columns that it needs, and sorts NULL low") {
  const View view = view_of("SELECT id, a AS b FROM t ORDER BY b DESC, name, 1 NULLS LAST");
  CHECK(view.root->schema.size() == 2);
  CHECK(describe_schema(view.ordered_root->schema) == "id INTEGER, b INTEGER?, name VARCHAR");
  std::string keys;
  for (const SortKey& key : view.order_by) {
    keys +=
        std::to_string(key.column) + (key.descending ? "d" : "a") + (key.nulls_first ? "f " : "l ");
  }
  CHECK(keys == "1dl 2af 0al ");
  CHECK(view_of("SELECT * FROM (SELECT id FROM t ORDER BY a)").order_by.empty());
  CHECK(view_of("SELECT id, a FROM t UNION SELECT id, a FROM u ORDER BY ALL").order_by.size() == 2);
}

TEST_CASE("bind: a view has its kind, column list and indexes, and shares its root") {
  const Bound bound(
      "CREATE LOCAL VIEW a (x, \"Y\") AS SELECT id, id FROM t;"
      "CREATE MATERIALIZED VIEW b AS SELECT * FROM a; CREATE INDEX i ON b (\"Y\", x)");
  REQUIRE(bound.faults.empty());
  const std::vector<View>& views = bound.program.views;
  CHECK(views[0].local);
  CHECK(views[1].materialized);
  CHECK(describe_schema(views[1].schema) == "x INTEGER, Y INTEGER");
  CHECK(views[1].schema[1].quoted);
  CHECK(views[1].root->inputs[0] == views[0].root);
  CHECK(views[1].indexes.at(0).columns == std::vector<size_t>{1, 0});
}

TEST_CASE("bind: faults of names") {
  CHECK(query_faults("SELECT nmae, price FROM t, u WHERE id = 1") ==
        "[nmae] there is no column \"nmae\"; did you mean \"name\"?\n"
        "[price] there is no column \"price\"; did you mean \"Price\"?\n"
        "[id] column \"id\" is ambiguous; write t.id or u.id");
  CHECK(query_faults("SELECT t.a FROM t AS x") == "[t] there is no table \"t\" in FROM");
  CHECK(query_faults("SELECT x.b FROM t AS x") == "[b] \"x\" has no column \"b\"");
  CHECK(mentions(query_faults("SELECT ltrim('a')"), "TRIM(LEADING FROM s)"));
  CHECK(mentions(query_faults("SELECT NULL::TIMESTAMPTZ"), "write TIMESTAMP WITH TIME ZONE"));
  CHECK(query_faults("TABLE tt") == "[tt] there is no table or view \"tt\"; did you mean \"t\"?");
  CHECK(mentions(query_faults("TABLE w; CREATE TABLE w (a INT)"), "used before it is defined"));
  CHECK(mentions(query_faults("SELECT 1 FROM t, t"), "appears twice in FROM"));
  CHECK(mentions(query_faults("SELECT * FROM t AS x (a, b)"), "has length 2, but it needs 3"));
  CHECK(mentions(query_faults("SELECT * EXCLUDE (b) FROM t"), "no column \"b\""));
  CHECK(mentions(query_faults("SELECT PARAM('REGOIN')"), "did you mean \"REGION\"?"));
}

TEST_CASE("bind: faults of clauses") {
  const std::pair<const char*, const char*> cases[] = {
      {"SELECT a, COUNT(*) FROM t", "[a] column \"a\" is neither grouped nor aggregated"},
      {"SELECT * FROM t GROUP BY id, a", "[*] column \"name\" is neither"},
      {"SELECT id + a FROM t GROUP BY a + id", "[id] column \"id\" is neither"},
      {"SELECT 1 FROM t WHERE SUM(a) > 0", "[SUM(a)] an aggregate cannot be used in WHERE"},
      {"SELECT SUM(a) AS s FROM t GROUP BY s", "[s] an aggregate cannot be used in GROUP BY"},
      {"SELECT SUM(a) AS s, MAX(s) FROM t", "[MAX(s)] an aggregate cannot contain another"},
      {"SELECT SUM(*) FROM t", "[*] \"*\" can be used only"},
      {"SELECT ABS(DISTINCT a) FROM t", "[ABS] DISTINCT needs an aggregate function"},
      {"SELECT a FROM t GROUP BY 2", "[2] the select list has no column 2"},
      {"SELECT DISTINCT a FROM t ORDER BY id", "[id] SELECT DISTINCT can be ordered only"},
      {"SELECT a FROM t WHERE a", "[a] WHERE needs a BOOLEAN, but this is INTEGER"},
      {"SELECT 1 FROM t LEFT JOIN u", "[LEFT JOIN] this join has no ON or USING"},
      {"SELECT (a + 1) year FROM t", "[year] a time unit can follow only a difference"},
      {"SELECT DATE_TRUNC('month', a) FROM t", "['month'] DATE_TRUNC takes the unit last"},
      {"SELECT *", "[*] \"*\" needs a FROM clause"},
      {"SELECT 1 UNION SELECT 1, 2", "[SELECT 1, 2] the parts of UNION differ"},
      {"SELECT TRUE EXCEPT SELECT DATE '2024-01-01'", "[SELECT DATE '2024-01-01'] column 1 of"},
      {"VALUES 1 / 0", "[1 / 0] this INTEGER cannot be computed: division by zero"},
      {"SELECT (SELECT 1, 2)", "[(SELECT 1, 2)] this subquery must have 1 column, but it has 2"},
      {"SELECT (1, 2) IN (VALUES 1)", "[(VALUES 1)] this subquery must have 2 columns"},
      {"SELECT (1, 2) = (1, 2, 3)", "[(1, 2) = (1, 2, 3)] cannot compare a row of 2 fields"},
      {"SELECT (SELECT name FROM u) FROM t GROUP BY a", "[name] column \"name\" is neither"},
      {"SELECT 1 FROM t, (SELECT name)", "[name] there is no column"},
      {"SELECT 1 FROM t RIGHT JOIN LATERAL (SELECT name) ON TRUE", "[RIGHT JOIN] the right side"},
      {"SELECT TRANSFORM(ARRAY[1], x -> (SELECT x))", "[(SELECT x)] a lambda's parameter in a"},
      {"TABLE t LIMIT (SELECT 1)", "[(SELECT 1)] a subquery cannot be used in LIMIT"},
      {"TABLE t OFFSET -1", "[-1] OFFSET needs an integer that is not negative"},
      {"SELECT a + 1 AS next FROM t WHERE next > 1", "[next] the alias \"next\" cannot be used"},
      {"SELECT RANK() FROM t", "[RANK()] RANK needs OVER"},
      {"SELECT 1 FROM t WHERE RANK() OVER () = 1", "[RANK() OVER ()] a window function cannot"},
      {"SELECT RANK() OVER () AS r FROM t GROUP BY r", "[r] a window function cannot"},
      {"SELECT SUM(RANK() OVER ()) FROM t", "[RANK() OVER ()] a window function cannot"},
      {"SELECT RANK() OVER w FROM t WINDOW w AS (w)", "[w] there is no window"},
      {"SELECT GROUPING(id) FROM t GROUP BY a", "[GROUPING(id)] each argument of GROUPING"},
      {"SELECT 1 FROM t, UNNEST(a)", "[a] UNNEST needs an ARRAY or a MAP"},
      {"SELECT 1 FROM t PIVOT (id FOR a IN (1))", "[id] PIVOT needs a call of an aggregate"},
      {"SELECT a.* FROM t", "[a.*] \".*\" needs a table or a ROW"},
  };
  for (const auto& entry : cases) {
    const std::string faults = query_faults(entry.first);
    CHECK_MESSAGE(faults.starts_with(entry.second), faults);
  }
}

TEST_CASE("bind: what cannot run is refused by name") {
  const std::pair<const char*, const char*> cases[] = {
      {"SELECT name SIMILAR TO 'a' FROM t", "SIMILAR TO"},
      {"SELECT 1 FROM t ANTI JOIN u ON TRUE", "ANTI JOIN"},
  };
  for (const auto& entry : cases) {
    const std::string faults = query_faults(entry.first);
    CHECK_MESSAGE(mentions(faults, "] " + std::string(entry.second) + " is not supported"), faults);
  }
}

TEST_CASE("bind: what uses something faulty adds no fault") {
  const Bound bound(
      "CREATE TABLE a (x); CREATE VIEW b AS SELECT nope AS x, x + 1 FROM t GROUP BY 1;"
      "CREATE VIEW c AS SELECT * FROM a; CREATE VIEW d AS TABLE b; CREATE INDEX i ON d (x);"
      "CREATE FUNCTION f() RETURNS INT; CREATE VIEW e AS SELECT f()");
  CHECK(bound.faults.size() == 3);
  CHECK(bound.program.tables.back().name == "a");
  REQUIRE(bound.program.views.size() == 4);
  for (const View& view : bound.program.views) CHECK((view.schema.empty() && !view.root));
}

TEST_CASE("bind: long lists and chains are bound") {
  constexpr size_t kCount = 10'000;
  CHECK(query_faults("SELECT a IN (0" + series(", @", kCount) + ") FROM t") == "");
  CHECK(query_faults("SELECT id FROM t WHERE a = 0" + series(" OR a = @", kCount)) == "");
  CHECK(view_of("SELECT 0" + series(" UNION ALL SELECT @", kCount)).root->inputs.size() ==
        kCount + 1);
  CHECK(query_faults("SELECT a" + series(" + a", 990) + " FROM t GROUP BY a") == "");
}

TEST_CASE("bind: what is too deep or too large is refused") {
  CHECK(mentions(query_faults("SELECT a" + series(" + a", 5'000) + " FROM t"), "1000 levels deep"));
  CHECK(mentions(query_faults("SELECT 1 FROM t" + series(", t t@", 5'000)), "1000 levels deep"));
  CHECK(mentions(query_faults("TABLE t" + series(" EXCEPT TABLE t", 5'000)), "1000 levels deep"));
  CHECK(mentions(query_faults("SELECT a AS a0" + series(", a# + 1 AS a@", 2'000) + " FROM t"),
                 "1000 levels deep"));
  CHECK(mentions(query_faults("SELECT a AS a0" + series(", a# + a# AS a@", 60) + " FROM t"),
                 "more than 1000000 parts"));
  CHECK(mentions(query_faults("WITH w0 AS (TABLE t)" + series(", w@ AS (SELECT *, * FROM w#)", 40) +
                              " SELECT 1"),
                 "more than 20000 columns"));
  CHECK(mentions(
      query_faults("WITH w0 AS (SELECT 1)" + series(", w@ AS (TABLE w#)", 10'000) + " SELECT 1"),
      "more than 10000 operators"));
}

TEST_CASE("bind: nested subqueries take no more than their share") {
  const std::string closed = series(")", 90);
  CHECK(query_faults("SELECT " + series("(SELECT MAX(a) + ", 90) + "1" + series(" FROM u)", 90)) ==
        "");
  CHECK(query_faults("SELECT id FROM t t0" +
                     series(" WHERE EXISTS (SELECT 1 FROM t t@ JOIN u ON u.id = t#.a", 90) +
                     closed) == "");
  CHECK(query_faults("SELECT " + series("(", 90) + "TRUE" + series(" = ANY (TRUE, FALSE))", 90)) ==
        "");
}

TEST_CASE("bind: what a short text would multiply is refused") {
  const std::string keys = "a" + series(", a + @", 60);
  CHECK(mentions(query_faults("SELECT 1 FROM t GROUP BY CUBE (" + keys + ")"),
                 "more than 4096 grouping sets"));
  CHECK(mentions(query_faults("SELECT 1 FROM t GROUP BY a" + series(", ROLLUP (a)", 60)),
                 "more than 4096 grouping sets"));
  CHECK(
      mentions(query_faults("SELECT 0" + series(", (SELECT @)", 501)), "more than 500 subqueries"));
  CHECK(mentions(query_faults("SELECT id FROM t t0" +
                              series(" WHERE a NOT IN (SELECT t@.a + t0.a + t#.a FROM t t@", 60) +
                              series(")", 60)),
                 "operators of this subquery depend on the enclosing query"));
  CHECK(mentions(query_faults(series("WITH RECURSIVE r (n) AS ((", 40) + "SELECT 1" +
                              series(") UNION TABLE r) TABLE r", 40)),
                 "within too many recursive tables"));
}

}  // namespace
}  // namespace frun::binder
