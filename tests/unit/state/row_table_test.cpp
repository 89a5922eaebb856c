#include "core/state/row_table.hpp"

#include <doctest/doctest.h>

#include <map>
#include <random>

#include "core/data/batch.hpp"

namespace frun {
namespace {

Value random_value(const DataType& type, std::mt19937& random) {
  const int64_t number = static_cast<int64_t>(random() % 5) - 2;
  if (random() % 6 == 0) return {};
  switch (type.physical()) {
    case Physical::Bool: return number > 0;
    case Physical::Int64: return number * 50;
    case Physical::Int128: return int128{number} * power_of_ten(30);
    case Physical::Double: return static_cast<double>(number) / 4;
    case Physical::String: return std::string((number + 2) * 6, 'k');
  }
  FRUN_UNREACHABLE();
}

void check_against_a_map(const Schema& schema) {
  const RowLayout layout(schema);
  RowTable table(layout, {sizeof(int64_t)});
  std::map<std::vector<Value>, int64_t> expected;
  std::mt19937 random(schema.size());
  for (int step = 0; step < 30; ++step) {
    table.heap().reclaim(step);
    std::vector<WeightedRow> rows(1 + random() % 300);
    for (WeightedRow& row : rows) {
      for (const Field& field : schema) row.values.push_back(random_value(field.type, random));
      row.weight = random() % 2 == 0 ? 1 : -1;
      if ((expected[row.values] += row.weight) == 0) expected.erase(row.values);
    }
    Lookup lookup;
    table.find_or_insert(make_batches(schema, rows)[0].columns, rows.size(), lookup);
    for (size_t i = 0; i < rows.size(); ++i) lookup.payload<int64_t>(i) += rows[i].weight;
    table.erase_zeroed<int64_t>(lookup);

    std::map<std::vector<Value>, int64_t> held;
    for (std::byte* entry : table.entries()) {
      held[row_at({1, table.key_columns({&entry, 1})}, 0).values] =
          *reinterpret_cast<int64_t*>(entry);
    }
    REQUIRE((held == expected));
  }
}

}  // namespace

TEST_CASE("a row table counts keys of every type as a map does") {
  check_against_a_map({});
  check_against_a_map({{.type = {TypeId::TinyInt}}});
  check_against_a_map({{.type = {TypeId::BigInt}}, {.type = {TypeId::Real}}});
  check_against_a_map({{.type = {TypeId::Varchar}},
                       {.type = {TypeId::Boolean}},
                       {.type = decimal_type(38, 2)},
                       {.type = {TypeId::SmallInt}}});
}

TEST_CASE("reading a table that was once large costs a share of its peak") {
  const Schema schema{{.type = {TypeId::BigInt}}};
  const RowLayout layout(schema);
  RowTable table(layout, {});
  std::vector<WeightedRow> rows(6400);
  std::ranges::generate(rows, [key = int64_t{0}]() mutable { return WeightedRow{{key++}, 1}; });
  Lookup lookup;
  for (const Batch& batch : make_batches(schema, rows)) {
    table.find_or_insert(batch.columns, batch.size, lookup);
  }
  CHECK(table.scan_cost() == 6400);
  table.erase_if([](RowId id) { return id > 3; });
  CHECK(table.size() == 3);
  CHECK(table.scan_cost() == 100);
}

TEST_CASE("a row takes only its types' widths") {
  const Field integer{.type = {TypeId::Integer}, .nullable = false};
  CHECK(RowLayout({integer, integer}).size() == 8);
  const Schema mixed{integer, {.type = {TypeId::SmallInt}}, {.type = {TypeId::Varchar}}};
  CHECK(RowLayout(mixed).size() == 1 + 4 + 2 + 16);
  CHECK(RowLayout(mixed, {.opaque = true}).size() == 1 + 4 + 2 + 8);
}

TEST_CASE("an opaque row keeps a string of any length after its batch is gone") {
  const Schema schema{{.type = {TypeId::Varchar}}};
  const RowLayout layout(schema, {.opaque = true});
  RowTable table(layout, {.alignment = 1});
  uint64_t step = 0;
  for (const size_t size : {0, 1, 4, 5, 6, 7, 8, 11, 12, 13, 65534, 65535, 65536, 65535, 200'000}) {
    table.heap().reclaim(++step);
    std::string text(size, 0);
    std::ranges::generate(text, [letter = step]() mutable { return 'a' + ++letter % 26; });
    Lookup lookup;
    table.append(make_batches(schema, std::vector<WeightedRow>{{{text}, 1}})[0].columns, 1, lookup);
    CHECK((table.key_column(0, lookup.all()).value(0) == Value(text)));
    table.discard(lookup.ids[0]);
  }
}

}  // namespace frun
