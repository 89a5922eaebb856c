#include "tests/unit/plan/planned.hpp"

namespace frun {
namespace {

using ColumnNumbers = std::vector<size_t>;

bool is_append_only(const std::string& query) {
  return Planned::query(query).view().root->properties.append_only;
}

ColumnNumbers key_of_view(const std::string& query) { return Planned::query(query).view().key; }

TEST_CASE("append-only survives the operators that never delete") {
  CHECK(is_append_only("SELECT DISTINCT l.lx + 1 FROM log l JOIN log r ON l.lk = r.lk"));
  CHECK(is_append_only("SELECT lk FROM log GROUP BY lk UNION ALL VALUES (1)"));
  CHECK(is_append_only("SELECT lk FROM log INTERSECT SELECT lx FROM log"));

  CHECK_FALSE(is_append_only("SELECT lk FROM log JOIN a ON lk = ak"));
  CHECK_FALSE(is_append_only("SELECT l.lk FROM log l LEFT JOIN log r ON l.lk = r.lx"));
  CHECK_FALSE(is_append_only("SELECT lk, COUNT(*) FROM log GROUP BY lk"));
  CHECK_FALSE(is_append_only("SELECT lk FROM log EXCEPT SELECT lx FROM log"));
}

TEST_CASE("a keyless table whose inputs only insert is append-only, unless it says otherwise") {
  const Planned planned("CREATE TABLE open (n INT) WITH ('append_only' = 'false');",
                        {.inputs_only_insert = std::vector(6, true)});
  CHECK(planned.table("a").append_only);
  CHECK_FALSE(planned.table("p").append_only);
  CHECK_FALSE(planned.table("open").append_only);
}

TEST_CASE("a view's key is a unique one, else its first column") {
  CHECK(key_of_view("SELECT px, pk FROM p") == ColumnNumbers{1});
  CHECK(key_of_view("SELECT COUNT(*), ax, ak FROM a GROUP BY ak, ax") == ColumnNumbers{1, 2});
  CHECK(key_of_view("SELECT px FROM p WHERE pk = 1").empty());
  CHECK(key_of_view("SELECT COUNT(*) FROM a").empty());
  CHECK(key_of_view("SELECT r.pz, l.pk FROM p l LEFT JOIN p r ON l.px = r.pk") == ColumnNumbers{1});
  CHECK(key_of_view("SELECT r.pz, r.pk FROM p l JOIN p r ON l.pk = r.pk") == ColumnNumbers{1});

  CHECK(key_of_view("SELECT px, pk FROM p JOIN a ON pk = ak") == ColumnNumbers{0});
  CHECK(key_of_view("SELECT r.pz, r.pk FROM p l LEFT JOIN p r ON l.pk = r.px") == ColumnNumbers{0});
  CHECK(key_of_view("SELECT * FROM (SELECT DISTINCT ak FROM a) l FULL JOIN "
                    "(SELECT DISTINCT bk FROM b) r ON ak = bk") == ColumnNumbers{0});
}

TEST_CASE("only filters and maps of a keyless table keep the input's order") {
  CHECK(Planned::query("SELECT ak + 1 FROM a WHERE ax > 0").view().keeps_input_order);
  CHECK_FALSE(Planned::query("SELECT pk FROM p").view().keeps_input_order);
  CHECK_FALSE(
      Planned::query("SELECT ak FROM a UNION ALL SELECT ak FROM a").view().keeps_input_order);
}

TEST_CASE("a table stores and decodes only what the views need") {
  const Planned planned(
      "CREATE TABLE trusted (tk INT, tx INT) WITH ('check_deletes' = 'false');"
      "CREATE VIEW v AS SELECT az FROM a WHERE ak > 0;"
      "CREATE VIEW w AS SELECT pz FROM b, p, log, trusted WHERE bk = lx AND lx = tx;"
      "CREATE LOCAL VIEW unread AS SELECT COUNT(ax) FROM a;");
  const auto check = [&](std::string_view table, TableState state, const ColumnNumbers& columns) {
    CAPTURE(table);
    CHECK(planned.table(table).state == state);
    CHECK(planned.table(table).columns == columns);
  };
  check("a", TableState::None, {0, 2});
  check("b", TableState::DeleteCounts, {0, 1, 2});
  check("c", TableState::None, {});
  check("p", TableState::Keyed, {0, 2});
  check("log", TableState::None, {1});
  check("trusted", TableState::None, {1});
}

TEST_CASE("an ordered plan has the columns of ORDER BY, and its views hold state") {
  const auto planned = Planned::query("SELECT az FROM a, p ORDER BY pk", {.ordered = true});
  CHECK(planned.view().root->schema.size() == 2);
  CHECK(Planned::query("SELECT pz FROM p ORDER BY pk", {.ordered = true}).view().key ==
        ColumnNumbers{0});
  CHECK(Planned::query("SELECT az FROM a", {.ordered = true}).table("a").state ==
        TableState::DeleteCounts);
}

TEST_CASE("explain shows state, and a shared node once") {
  const Planned planned(
      "CREATE VIEW low AS SELECT ak, MIN(ax) AS x FROM a GROUP BY ak;"
      "CREATE VIEW named AS SELECT pz, x FROM low JOIN p ON ak = pk;");
  CHECK(explain_plan(planned.program, planned.plan) == R"(table a (ak, ax, az)
  state: a count for each different row, so that a delete can wait for its row; unbounded
table b ()
  state: none
table c ()
  state: none
table p (pk, pz)
  state: one row for each key (pk); unbounded
table log (), append-only
  state: none

view low, key (ak)
  #1 aggregate min(ax) by (ak)
    state: one entry for each group, with every different value for min(ax); unbounded
    scan a (ak, ax)

view named, key (pz)
  inner join on ak = pk
    state: every left row (ak, min(ax)) and every right row (pk, pz); unbounded
    see #1
    scan p (pk, pz)
)");
}

}  // namespace
}  // namespace frun
