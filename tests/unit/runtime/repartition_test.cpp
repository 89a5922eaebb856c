#include "core/operators/repartition.hpp"

#include <doctest/doctest.h>

#include "core/runtime/boxed_input.hpp"

namespace frun {
namespace {

size_t owner_among_1000(const std::vector<Value>& key) {
  Repartition::Shape shape{.replicas = 1000};
  for (size_t column = 0; column < key.size(); ++column) shape.keys.push_back(column);
  Repartition repartition(shape);
  const Program program;
  const Plan plan;
  const BoxedInput no_records(program, plan);
  StepLog log;
  const Task task{1, 0, log, no_records};
  repartition.push(0, single_row(key), task);
  for (size_t index = 0; index < shape.replicas; ++index) repartition.run(0, index, task);
  const auto blocks = repartition.take_blocks();
  const auto owner = std::ranges::find_if_not(blocks, &std::vector<std::string>::empty);
  REQUIRE(owner != blocks.end());
  CHECK(row_at(RowBlock::unpack(owner->at(0)).rows, 0).values == key);
  return owner - blocks.begin();
}

TEST_CASE("a key stays with the replica whose stored state has it") {
  CHECK(owner_among_1000({int64_t{1}}) == 566);
  CHECK(owner_among_1000({true}) == 566);
  CHECK(owner_among_1000({int128{-2}}) == 390);
  CHECK(owner_among_1000({1.5}) == 839);
  CHECK(owner_among_1000({std::string(), int64_t{7}}) == 431);
}

}  // namespace
}  // namespace frun
