#include "core/state/hash_index.hpp"

#include <doctest/doctest.h>

#include <random>

namespace frun {
namespace {

uint64_t spread(RowId row) { return row * 0x9e3779b97f4a7c15; }

/// An index of rows whose keys are their ids.
struct IdIndex {
  uint64_t (*hash)(RowId);
  HashIndex index{};

  void operator()(std::span<const RowId> rows, uint64_t* hashes) const {
    std::ranges::transform(rows, hashes, hash);
  }
  void insert(RowId row) { index.insert(hash(row), row, *this); }
  bool has(RowId row) const {
    return index.find(hash(row), [row](RowId other) { return other == row; }) == row;
  }
};

/// Inserts rows 1 to `count`, erases every third one by one and every fifth at once, and checks
/// what is left.
void check_inserts_and_erases(RowId count, uint64_t (*hash)(RowId)) {
  IdIndex ids{hash};
  for (RowId row = 1; row <= count; ++row) ids.insert(row);
  size_t wrong = 0;
  for (RowId row = 3; row <= count; row += 3) wrong += ids.index.erase(hash(row), row) ? 0 : 1;
  RowIdSet fifths(count);
  for (RowId row = 5; row <= count; row += 5) fifths.insert(row);
  ids.index.erase_all(fifths, ids);
  for (RowId row = 1; row <= count; ++row) {
    wrong += ids.has(row) == (row % 3 != 0 && row % 5 != 0) ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK_FALSE(ids.index.erase(hash(3), 3));
  CHECK(ids.index.size() == count - count / 3 - count / 5 + count / 15);
}

}  // namespace

TEST_CASE("the index keeps every row while its segments split") {
  check_inserts_and_erases(800'000, spread);
}

TEST_CASE("the index keeps every row when segments split unevenly") {
  check_inserts_and_erases(900'000, [](RowId row) { return spread(row) >> (row % 4); });
}

TEST_CASE("rows that collide pass full buckets, and wrap around") {
  check_inserts_and_erases(500, [](RowId row) { return ~uint64_t{0} - row % 7; });
}

TEST_CASE("a small, full index stays right while its rows are replaced") {
  IdIndex ids{[](RowId row) { return spread(row) >> 32 | uint64_t{row} << 32; }};
  std::mt19937 random(1);
  std::array<RowId, 20> held{};
  RowId last = kNoRow;
  for (RowId& row : held) ids.insert(row = ++last);
  for (int round = 0; round < 20'000; ++round) {
    RowId& row = held[random() % held.size()];
    REQUIRE(ids.index.erase(ids.hash(row), row));
    REQUIRE_FALSE(ids.has(row));
    ids.insert(row = ++last);
  }
  for (const RowId row : held) CHECK(ids.has(row));
}

}  // namespace frun
