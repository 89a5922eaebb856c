#include "core/sql/parser.hpp"

#include <doctest/doctest.h>

#include <random>

#include "core/sql/terminals.hpp"

namespace frun {
namespace {

struct Parsed {
  explicit Parsed(std::string sql)
      : script(parse_sql(SourceText::file("f", std::move(sql)), faults)) {}

  const ast::Query& query() const {
    REQUIRE(faults.empty());
    return *std::get<ast::CreateView>(script.statements.front().node).query;
  }
  const ast::Select& select() const { return std::get<ast::Select>(query().body); }

  Diagnostics faults;
  ast::Script script;
};

Parsed parsed_view(const std::string& query) { return Parsed("CREATE VIEW v AS " + query); }

/// Operations in prefix form, and all else as it was written.
std::string shape_of(const ast::Expr& expr) {
  const auto* operation = std::get_if<ast::Operation>(&expr.node);
  if (!operation) return std::string(expr.span.text());
  std::string text = (operation->negated ? "(!" : "(") + operation->name;
  for (const ast::Expr* arg : operation->args) text += " " + shape_of(*arg);
  return text + ")";
}

std::string shape(const std::string& expr) {
  return shape_of(*parsed_view("SELECT " + expr).select().items.front().expr);
}

std::string syntax_faults(const std::string& sql) {
  std::string text;
  for (const Diagnostic& fault : Parsed(sql).faults) {
    text += (text.empty() ? "" : "\n") + fault.message;
    text += fault.hint.empty() ? "" : "; " + fault.hint;
  }
  return text;
}

std::string repeated(const std::string& part, size_t count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

TEST_CASE("operators bind as in Feldera") {
  CHECK(shape("a OR b AND NOT c = d") == "(or a (and b (not (= c d))))");
  CHECK(shape("-a * b + c || d - e") == "(- (+ (* (- a) b) (|| c d)) e)");
  CHECK(shape("a = b IS NOT NULL") == "(!is_null (= a b))");
  CHECK(shape("a != b NOT BETWEEN c AND d AND e") == "(and (<> a (!between b c d)) e)");
  CHECK(shape("a + 1 IS DISTINCT FROM b OR c") == "(or (!is_not_distinct_from (+ a 1) b) c)");
  CHECK(shape("NOT a LIKE b || c ESCAPE d") == "(not (like a (|| b c) d))");
  CHECK(shape("-a::INT < (b + c) * d") == "(< (- a::INT) (* (+ b c) d))");
  CHECK(shape("a + 1 > ALL (1, 2) OR b") == "(or a + 1 > ALL (1, 2) b)");
  CHECK(shape("a + b AT TIME ZONE c") == "(+ a (at time zone b c))");
  CHECK(shape("POSITION(a IN (b))") == "(position a (b))");
}

TEST_CASE("every statement of Feldera's grammar is read") {
  CHECK(syntax_faults(R"(
    CREATE TYPE address AS (street VARCHAR(30) NOT NULL, tags INT ARRAY ARRAY);
    CREATE TYPE id AS BIGINT UNSIGNED;;
    CREATE TABLE t (a INT NOT NULL PRIMARY KEY, b DOUBLE PRECISION DEFAULT -1 NOT NULL,
      c TIMESTAMP(3) WITH TIME ZONE LATENESS INTERVAL '1' HOUR, d MAP<INT, MAP<INT, VARIANT>>,
      e ROW(x INT NULL, y address), f CHARACTER VARYING(3) FOREIGN KEY REFERENCES u(f),
      g VARCHAR DEFAULT CAST(CONNECTOR_METADATA()['topic'] AS VARCHAR),
      FOREIGN KEY (a, b) REFERENCES u (a, b)) WITH ('materialized' = 'true');
    CREATE FUNCTION f(a INT NOT NULL) RETURNS INT NOT NULL AS a + 1;
    CREATE LINEAR AGGREGATE g() RETURNS INT;
    DECLARE RECURSIVE VIEW r (a INT NOT NULL);
    CREATE LOCAL VIEW v (a) WITH ('emit_final' = 'a') AS TABLE t;
    CREATE INDEX i ON v (a);
    LATENESS v.a INTERVAL 1 DAY;
    SET FELDERA_WARNINGS_ARE_ERRORS = ON; SET x = OFF; SET y = 'z'
  )") == "");
}

TEST_CASE("every query of Feldera's grammar is read") {
  for (const char* query : {
           "WITH RECURSIVE a (x) AS (VALUES 1), b AS (VALUE (1, 2)) SELECT * FROM a",
           "((SELECT 1) UNION (SELECT 2 ORDER BY 1 LIMIT 1)) MINUS ALL SELECT ((SELECT 3)) + 1",
           "SELECT /*+ shard(t) */ DISTINCT ON (a) t.* EXCEPT (b), * REPLACE (1 AS c) FROM t",
           "SELECT ROW(t.* EXCLUDE (a), 1).x, (a, b), ARRAY[1][1], MAP['a', 1], ARRAY(SELECT 1)",
           "SELECT 1 FROM t GROUP BY DISTINCT GROUPING SETS ((), (a, b), CUBE (a), ROLLUP (b))",
           ("SELECT SUM(a) FILTER (WHERE b) OVER (w PARTITION BY c ORDER BY d DESC NULLS LAST "
            "RANGE "
            "BETWEEN INTERVAL 1 DAY PRECEDING AND CURRENT ROW), LAG(a) IGNORE NULLS OVER w FROM t "
            "WINDOW w AS (ROWS UNBOUNDED PRECEDING) QUALIFY RANK() OVER () = 1"),
           "SELECT ARRAY_AGG(DISTINCT a RESPECT NULLS ORDER BY b), f(a) WITHIN GROUP (ORDER BY b)",
           "SELECT f(a, x -> x > 0, (x, y) -> x, () -> 1), (a, b) IMMEDIATELY PRECEDES (c, d)",
           "SELECT a NOT IN ((SELECT 1)), a IN ((SELECT 1), 2), a < SOME (VALUES 1)",
           "SELECT EXISTS (TABLE t)",
           "SELECT * FROM t PIVOT (SUM(a) AS s FOR (b, c) IN ((1, 2) AS x)) AS p",
           "SELECT * FROM t UNPIVOT INCLUDE NULLS (a FOR b IN (c AS 'c', (d, e) AS (1, 2)))",
           "SELECT * FROM ((SELECT 1) a JOIN (TABLE t) ON TRUE), LATERAL (SELECT 1)",
           "SELECT * FROM t, UNNEST(a) WITH ORDINALITY AS u (x, i) OUTER APPLY (SELECT 1)",
           "SELECT * FROM a LEFT ASOF JOIN b MATCH_CONDITION (a.t >= b.t) ON a.k = b.k",
           "SELECT * FROM TABLE(HOP(data => TABLE bid, DESCRIPTOR(t), INTERVAL 2 SECONDS))",
           "SELECT INTERVAL a.n DAY FROM a ASOF JOIN b MATCH_CONDITION a.t >= b.t ON TRUE",
           "SELECT 1 FROM t ORDER BY ALL DESC OFFSET 1 ROW FETCH NEXT 2 ROWS ONLY",
           "SELECT (a - b) DAYS(3) TO SECOND, FLOOR(a TO HOUR), a::INTERVAL YEAR TO MONTH AS 'day'",
           "SELECT TRIM(a), TRIM(LEADING FROM a), OVERLAY(a PLACING b FROM 1 FOR 2), LEFT(a, 1)",
       }) {
    CHECK_MESSAGE(syntax_faults(std::string("CREATE VIEW v AS ") + query) == "", query);
  }
}

TEST_CASE("a condition belongs to the last join that lacks one") {
  const Parsed parsed = parsed_view("SELECT 1 FROM a LEFT JOIN b JOIN c ON x ON y, d");
  const auto& outer =
      std::get<ast::Join>(std::get<ast::Join>(parsed.select().from->node).left->node);
  CHECK(outer.on->span.text() == "y");
  CHECK(outer.right->span.text() == "b JOIN c");
  CHECK(syntax_faults("CREATE VIEW v AS SELECT 1 FROM a CROSS JOIN b ON x") ==
        "no JOIN before this takes a condition");
}

TEST_CASE("every keyword that is not reserved can be a name") {
  std::vector<std::string> words{"year", "days"};
  for (Terminal terminal = 0; terminal < std::ssize(Automaton::terminal_names()); ++terminal) {
    if (is_keyword(terminal) && !is_reserved(terminal)) {
      words.emplace_back(Automaton::terminal_names()[terminal]);
    }
  }
  for (const std::string& word : words) {
    std::string sql =
        "CREATE TABLE @ (@ INT); CREATE VIEW v AS SELECT @, a @, f(@) AS @ "
        "FROM @ JOIN b @ ON @ < @.@ GROUP BY a, @";
    for (size_t at = 0; (at = sql.find('@')) != std::string::npos;) sql.replace(at, 1, word);
    CHECK_MESSAGE(syntax_faults(sql) == "", word);
  }
  CHECK(shape("t.order") == "t.order");
}

TEST_CASE("a syntax error says what was expected and what was found") {
  const std::string view = "CREATE VIEW v AS ";
  CHECK(syntax_faults(view + "SELECT 1 +") ==
        "expected an expression, but found the end of the SQL");
  CHECK(syntax_faults(view + "SELECT (1 + 2;") ==
        R"x(expected an operator, "," or ")", but found ";")x");
  CHECK(syntax_faults(view + "SELECT a FORM t").ends_with(R"(found "t"; did you mean "FROM"?)"));
  CHECK(syntax_faults(view + "SELECT a, FROM t").ends_with("if it is a name"));
  CHECK(syntax_faults("CREATE TABLE t (a)") == R"x(expected a type, but found ")")x");
  CHECK(syntax_faults("CREATE TABLE t (a INT,)").ends_with("remove the last comma"));
  CHECK(syntax_faults("CREATE TABEL t (a INT)").ends_with(R"(did you mean "TABLE"?)"));
  CHECK(syntax_faults(view + "SELECT INTERVAL '1' time_unit").starts_with("expected a time unit"));
  CHECK(syntax_faults("SELECT 1").ends_with("write CREATE VIEW name AS before a query"));
  CHECK(syntax_faults("CREATE TABLE t (a INT) 'hunter2'").ends_with("but found a string"));
}

TEST_CASE("another dialect's spelling gets this one's as a hint") {
  const std::pair<const char*, const char*> cases[] = {
      {"CREATE OR REPLACE VIEW v AS SELECT 1", "leave out OR REPLACE"},
      {"CREATE VIEW v AS SELECT a == 1", "a single ="},
      {"CREATE VIEW v AS SELECT ts - INTERVAL '1 day' FROM t", "INTERVAL '1' DAY"},
      {"CREATE VIEW v AS SELECT s->>'a' FROM t", "PARSE_JSON(s)['key']"},
      {"CREATE VIEW v AS SELECT UPPER(s->>'a') FROM t", "PARSE_JSON(s)['key']"},
      {"CREATE TABLE t (a INT[])", "INT ARRAY"},
      {"CREATE TABLE t (a ARRAY<INT>)", "INT ARRAY"}};
  for (const auto& [sql, hint] : cases) {
    const std::string faults = syntax_faults(sql);
    CHECK_MESSAGE(faults.ends_with(hint), faults);
  }
}

TEST_CASE("each faulty statement is reported, and keeps its name") {
  const Parsed parsed(
      "CREATE TABLE a (x); CREATE VIEW b AS SELECT # 1; nonsense;"
      "CREATE OR REPLACE VIEW c AS SELECT 1 CREATE TABLE d (x INT)");
  CHECK(parsed.faults.size() == 4);
  std::string names;
  for (const ast::Statement& statement : parsed.script.statements) {
    names +=
        statement.name.text + (std::holds_alternative<ast::Unreadable>(statement.node) ? "?" : "");
  }
  CHECK(names == "a?b?c?d");
}

TEST_CASE("a property's text leads back to the SQL") {
  const Parsed parsed("CREATE TABLE t (a INT) WITH ('connectors' = '[''a'',\r\n ''b'', x]')");
  const auto& value =
      std::get<ast::CreateTable>(parsed.script.statements[0].node).properties[0].value;
  CHECK(value->text() == "['a',\n 'b', x]");
  const auto place = value->locate(value->text().find('x'));
  CHECK(place.line == 2);
  CHECK(place.column == 9);
}

TEST_CASE("long chains stay flat") {
  constexpr size_t kCount = 20'000;
  const Parsed chain = parsed_view("SELECT a" + repeated(" OR a", kCount));
  CHECK(std::get<ast::Operation>(chain.select().items[0].expr->node).args.size() == kCount + 1);
  const Parsed unions = parsed_view("VALUES 1" + repeated(" UNION ALL VALUES 1", kCount));
  CHECK(std::get<ast::SetOperation>(unions.query().body).operands.size() == kCount + 1);
}

TEST_CASE("deep nesting is refused") {
  CHECK(parsed_view(repeated("SELECT * FROM (", 150) + "VALUES 1" + repeated(")", 150))
            .faults.empty());
  for (const char* opening : {"(", "- ", "NOT ", "f(", "(SELECT "}) {
    CHECK(syntax_faults("CREATE VIEW v AS SELECT " + repeated(opening, 20'000))
              .starts_with("the statement is nested too deeply"));
  }
}

TEST_CASE("a program cut or shuffled anywhere gives faults that lie in its text") {
  const std::string sql =
      "CREATE TABLE \"t\" (a INT DEFAULT 1.5e3) WITH ('é' = U&'\\0041' UESCAPE '!'); /* c */ "
      "CREATE VIEW v AS SELECT CASE a WHEN x'00' THEN INTERVAL '1' DAY END FROM t LEFT JOIN u;";
  std::mt19937 random(1);
  for (size_t cut = 0; cut < sql.size(); ++cut) {
    for (const std::string& text :
         {sql.substr(0, cut), sql.substr(0, cut) + sql.substr(random() % sql.size())}) {
      for (const Diagnostic& fault : Parsed(text).faults) {
        CHECK(fault.span.end <= text.size());
        CHECK(fault.render().starts_with("f:1:"));
      }
    }
  }
}

}  // namespace
}  // namespace frun
