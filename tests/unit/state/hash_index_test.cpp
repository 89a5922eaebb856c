#include "core/state/hash_index.hpp"

#include <doctest/doctest.h>

namespace frun {
namespace {

/// Inserts rows 1 to `count` with the given hashes, erases every third, and checks what is left.
template <class Hash>
void check_inserts_and_erases(RowId count, Hash hash) {
  HashIndex index;
  const auto is = [](RowId row) { return [row](RowId other) { return other == row; }; };
  for (RowId row = 1; row <= count; ++row) {
    index.find_or_insert(hash(row), is(row), [row] { return row; });
  }
  size_t wrong = 0;
  for (RowId row = 3; row <= count; row += 3) wrong += index.erase(hash(row), row) ? 0 : 1;
  for (RowId row = 1; row <= count; ++row) {
    wrong += index.find(hash(row), is(row)) == (row % 3 == 0 ? kNoRow : row) ? 0 : 1;
  }
  CHECK(wrong == 0);
  CHECK_FALSE(index.erase(hash(3), 3));
  CHECK(index.size() == count - count / 3);
  size_t listed = 0;
  index.rows(count).for_each([&](RowId) { ++listed; });
  CHECK(listed == index.size());
}

}  // namespace

TEST_CASE("the index keeps every row while its segments split") {
  check_inserts_and_erases(800'000, [](RowId row) { return row * 2654435761U; });
}

TEST_CASE("the index keeps every row when segments split unevenly") {
  check_inserts_and_erases(600'000, [](RowId row) { return row * 2654435761U >> (row % 4); });
}

TEST_CASE("erasing closes the gap in runs that collide and wrap around") {
  check_inserts_and_erases(500, [](RowId row) { return ~uint32_t{0} - row % 7; });
}

}  // namespace frun
