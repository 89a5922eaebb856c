#include "core/data/column.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/data/row_order.hpp"

namespace frun {

TEST_CASE("a StringRef holds and orders strings of every length as string_view does") {
  std::vector<std::string> texts;
  for (size_t size = 0; size < 20; ++size) {
    texts.push_back(std::string("abcdefghijklmnopqrstuvwxyz").substr(0, size));
    texts.push_back(texts.back() + '\0');
    texts.push_back(texts.back() + '\xff');
  }
  for (const std::string& a : texts) {
    CHECK(StringRef(a).view() == a);
    for (const std::string& b : texts) {
      CHECK((StringRef(a) == StringRef(b)) == (a == b));
      CHECK((StringRef(a) < StringRef(b)) == (a < b));
    }
  }
}

TEST_CASE("gathered strings outlive the column that they came from") {
  const std::string text(100, 'x');
  Column gathered;
  {
    ColumnBuilder builder(Physical::String, 3);
    builder.set_string(0, "short");
    builder.set_null(1);
    builder.set_string(2, text);
    gathered = builder.finish(3).gather(std::vector<RowIndex>{2, 1, 0, 2});
  }
  CHECK(gathered.value(0) == Value(text));
  CHECK(gathered.is_null(1));
  CHECK(gathered.value(2) == Value("short"));
  CHECK(gathered.value(3) == Value(text));
}

TEST_CASE("true_rows finds each TRUE, whatever the size") {
  for (const size_t size : {size_t{1}, size_t{7}, size_t{64}, size_t{77}, kBatchRows}) {
    ColumnBuilder builder(Physical::Bool, size);
    for (size_t row = 0; row < size; ++row) builder.set(row, row % 3 == 0);
    CHECK(builder.finish(size).true_rows(size) ==
          RowMask::where(size, [](size_t row) { return row % 3 == 0; }));
  }
}

TEST_CASE("columns hold no negative zero") {
  CHECK_FALSE(std::signbit(Column::constant(Physical::Double, -0.0).view<double>()[0]));
}

TEST_CASE("sort_rows agrees with sorting boxed rows") {
  const Schema schema{{.type = {TypeId::Varchar}}, {.type = {TypeId::Double}}};
  std::mt19937 random(1);
  std::vector<WeightedRow> rows(5000);
  for (WeightedRow& row : rows) {
    row.values = {std::string(random() % 12, 'a') + std::to_string(random() % 9),
                  static_cast<double>(random() % 100) - 50};
    if (random() % 10 == 0) row.values[random() % 2] = {};
  }
  const std::vector<Batch> batches = make_batches(schema, rows);
  for (const size_t column : {0, 1}) {
    std::sort(rows.begin(), rows.end(), [column](const WeightedRow& a, const WeightedRow& b) {
      return std::tie(b.values[column], a.values) < std::tie(a.values[column], b.values);
    });
    const std::vector<RowRef> sorted =
        sort_rows(batches, {{.column = column, .descending = true, .nulls_first = false}});
    REQUIRE(sorted.size() == rows.size());
    for (size_t i = 0; i < rows.size(); ++i) {
      REQUIRE(row_at(gather_rows(batches, {&sorted[i], 1}), 0).values == rows[i].values);
    }
  }
}

}  // namespace frun
