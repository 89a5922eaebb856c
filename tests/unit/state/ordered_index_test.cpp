#include "core/state/ordered_index.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <map>
#include <optional>
#include <random>
#include <tuple>

namespace frun {
namespace {

/// The key, a value that is tallied, and a text that is sometimes too long to be inline.
using ModelRow = std::tuple<int64_t, std::optional<int64_t>, std::string>;
using ModelRows = std::vector<ModelRow>;

/// An index, and a plain map that gets the same changes.
class ModelledIndex {
 public:
  OrderedRows rows() const { return {format_, root_.node}; }
  const std::map<ModelRow, int64_t>& counts() const { return counts_; }

  ModelRows expected() const {
    ModelRows all;
    for (const auto& [row, copies] : counts_) all.insert(all.end(), copies, row);
    return all;
  }

  ModelRow decode(const std::byte* row) const {
    const auto field = [&](size_t i) { return format_.layout().decode(i, {&row, 1}).value(0); };
    const Value value = field(1);
    return {std::get<int64_t>(field(0)),
            is_null(value) ? std::nullopt : std::optional(std::get<int64_t>(value)),
            std::get<std::string>(field(2))};
  }

  ModelRows read(const OrderedRows& rows) const {
    ModelRows all;
    RowCursor(rows).for_each({0, rows.size()}, [&](const std::byte* row, int64_t copies) {
      all.insert(all.end(), copies, decode(row));
    });
    return all;
  }

  /// Checks both versions, and that the edits lead from one to the other.
  void apply(const std::vector<std::pair<ModelRow, int64_t>>& changes) {
    index_.reclaim(++steps_);
    ModelRows edited = expected();
    std::vector<WeightedRow> boxed;
    for (const auto& [row, weight] : changes) {
      const auto& [key, value, text] = row;
      boxed.push_back({{key, value ? Value(*value) : Value(), text}});
      counts_[row] += weight;
    }
    std::erase_if(counts_, [](const auto& entry) { return entry.second <= 0; });

    const SortLayout& layout = format_.layout();
    const Batch batch = make_batches(schema_, boxed).at(0);
    std::vector<std::byte> encoded(batch.size * layout.size());
    layout.encode(batch, encoded.data());
    std::vector<RowChange> list;
    for (size_t i = 0; i < batch.size; ++i) {
      const std::byte* row = &encoded[i * layout.size()];
      list.push_back({layout.prefix(row), row, changes[i].second});
    }
    const OrderedRows before = rows();
    REQUIRE(read(index_.apply(root_, consolidate_changes(layout, list))) == expected());
    REQUIRE(read(before) == edited);
    for (size_t i = index_.edits().size(); i-- > 0;) {
      const RowEdit& edit = index_.edits()[i];
      const auto at =
          edited.erase(edited.begin() + edit.position, edited.begin() + edit.end_position());
      edited.insert(at, std::max<int64_t>(edit.copies, 0), decode(edit.row));
    }
    REQUIRE(edited == expected());
    copied_nodes = index_.old_nodes().size();
    index_.forget_old_versions();
    if (root_.node != nullptr) check_fill(root_.node, true);
  }

  size_t copied_nodes = 0;

 private:
  void check_fill(IndexNode* node, bool is_last) const {
    REQUIRE(node->size <=
            (node->is_lone ? format_.lone_capacity() : format_.capacity(node->level)));
    REQUIRE(node->size >= (is_last ? 1 : format_.capacity(node->level) / 2));
    for (size_t i = 0; node->level > 0 && i < node->size; ++i) {
      check_fill(format_.child(format_.entries(node), i), is_last && i + 1 == node->size);
    }
  }

  Schema schema_{
      {"key", {TypeId::Integer}, false}, {"value", {TypeId::BigInt}}, {"text", {TypeId::Varchar}}};
  IndexFormat format_{SortLayout(schema_, std::array<ColumnOrder, 3>{{{0}, {1}, {2}}}, 1), {1}};
  OrderedIndex index_{format_};
  IndexRoot root_{};
  std::map<ModelRow, int64_t> counts_;
  uint64_t steps_ = 0;
};

ModelRow random_model_row(std::mt19937& random) {
  return {static_cast<int64_t>(random() % 200) - 100,
          random() % 3 == 0 ? std::nullopt : std::optional<int64_t>(random() % 9),
          std::string(random() % 3 * 8, 'a')};
}

void check_queries_at(const ModelledIndex& index, const ModelRows& all, int64_t position) {
  const OrderedRows rows = index.rows();
  const int64_t key = std::get<0>(all[position]);
  PositionRange peers;
  int64_t groups = 0;
  int64_t tallied = 0;
  for (int64_t i = 0; i < std::ssize(all); ++i) {
    const int64_t other = std::get<0>(all[i]);
    peers.begin += other < key ? 1 : 0;
    peers.end += other <= key ? 1 : 0;
    groups += other < key && other != std::get<0>(all[i + 1]) ? 1 : 0;
    tallied += i < position && std::get<1>(all[i]) ? 1 : 0;
  }
  const std::byte* row = rows.row_at(position);
  REQUIRE(index.decode(row) == all[position]);
  REQUIRE(rows.peers(row) == peers);
  REQUIRE(rows.peer_groups_before(position) == groups);
  REQUIRE(rows.rows_in_peer_groups(groups + 1) == peers.end);
  RowCursor counted(rows, 0);
  REQUIRE(counted.count_before(position) == tallied);
  if (std::get<1>(all[position])) REQUIRE(counted.seek_counted(tallied) == row);

  int64_t covered = 0;
  rows.cover(
      {position / 3, position},
      [&](IndexNode* node) { covered += OrderedRows(rows.format(), node).size(); },
      [&](const std::byte* part, int64_t copies) {
        REQUIRE(index.decode(part) == all[position / 3 + covered]);
        covered += copies;
      });
  REQUIRE(covered == position - position / 3);
}

TEST_CASE("an ordered index agrees with a map as it grows and shrinks") {
  std::mt19937 random(1);
  ModelledIndex index;
  int tallest = 0;
  for (int step = 0; step < 24 || !index.counts().empty(); ++step) {
    std::vector<std::pair<ModelRow, int64_t>> changes;
    const size_t count = step % 2 == 0 ? 1 + random() % 3 : random() % 300 + 1;
    if (step < 24) {
      while (changes.size() < count) {
        changes.emplace_back(random_model_row(random), static_cast<int64_t>(random() % 4) - 1);
      }
    } else {
      auto next = std::next(index.counts().begin(), random() % index.counts().size());
      for (; next != index.counts().end() && changes.size() < count; ++next) {
        changes.emplace_back(next->first, -next->second);
      }
    }
    index.apply(changes);
    const ModelRows all = index.expected();
    for (int i = 0; i < 5 && !all.empty(); ++i) check_queries_at(index, all, random() % all.size());
    if (!all.empty()) tallest = std::max<int>(tallest, index.rows().root()->level);
  }
  CHECK(tallest >= 2);
  CHECK(index.rows().root() == nullptr);
}

TEST_CASE("an append copies one node of each level") {
  ModelledIndex index;
  std::vector<std::pair<ModelRow, int64_t>> load;
  for (int64_t key = 0; key < 2040; ++key) load.push_back({{key, 0, ""}, 1});
  index.apply(load);
  for (int64_t key = 2040; key < 2052; ++key) {
    const size_t levels = index.rows().root()->level + 1;
    index.apply({{{key, 0, ""}, 1}});
    CHECK(index.copied_nodes == levels);
  }
}

TEST_CASE("small trees that grow together reuse their memory, and keep their rows and bookmarks") {
  constexpr int64_t kTrees = 4000;
  constexpr int64_t kRows = 24;
  const Schema schema{{"x", {TypeId::BigInt}, false}};
  const IndexFormat format(SortLayout(schema, std::array{ColumnOrder{0}}, 1), {});
  const auto account = std::make_shared<std::atomic<size_t>>();
  const AccountScope scope(account);
  OrderedIndex index(format);
  std::vector<IndexRoot> roots(kTrees);
  const auto value_of = [&](const std::byte* row) { return format.layout().tick(0, row); };
  std::mt19937 random(2);
  for (int64_t added = 0; added < kTrees * kRows; ++added) {
    const int64_t tree = random() % kTrees;
    const int64_t size = OrderedRows(format, roots[tree].node).size();
    std::array<std::byte, 8> row;
    format.layout().encode({1, {Column::constant(Physical::Int64, tree * 100 + size)}}, row.data());
    const OrderedRows rows = index.apply(roots[tree], std::array{RowChange{0, row.data(), 1}});
    roots[tree].bookmark = rows.row_at(size / 2);
    if (added % 50 == 0) index.forget_old_versions();
  }
  bool intact = true;
  for (int64_t tree = 0; tree < kTrees; ++tree) {
    const OrderedRows rows(format, roots[tree].node);
    for (int64_t i = 0; i < rows.size(); ++i) intact &= value_of(rows.row_at(i)) == tree * 100 + i;
    intact &= roots[tree].bookmark == rows.row_at((rows.size() - 1) / 2);
  }
  CHECK(intact);
  // Slabs double, so up to half of them may be untouched.
  CHECK(*account < 2 * kTrees * kRows * format.stride(0));
}

TEST_CASE("a string that repeats is kept once, until its last user has gone") {
  SharedStrings strings;
  const std::string text(40, 'a');
  std::vector<StringRef> kept;
  for (int i = 0; i < 4; ++i) kept.push_back(strings.keep(StringRef(text)));
  CHECK(kept[1].data() == kept[3].data());
  const StringRef last = kept.back();
  kept.pop_back();
  for (const StringRef& copy : kept) strings.release(copy);
  // These take every slot, and any block that is free.
  for (uint64_t step = 1; step < 20'000; ++step) {
    strings.reclaim(step);
    std::string other = std::to_string(step / 2);
    other.resize(text.size(), 'b');
    const StringRef copy = strings.keep(StringRef(other));
    REQUIRE(copy.view() == other);
    strings.release(copy);
  }
  CHECK(last.view() == text);
}

/// `values` ascend.
void check_sort_order(const DataType& type, const std::vector<Value>& values) {
  const Schema schema{{"x", type}};
  for (const int flags : {0, 1, 2, 3}) {
    const ColumnOrder order{0, (flags & 1) != 0, (flags & 2) != 0};
    std::vector<WeightedRow> sorted;
    for (const Value& value : values) sorted.push_back({{value}});
    if (order.descending) std::reverse(sorted.begin(), sorted.end());
    sorted.insert(order.nulls_first ? sorted.begin() : sorted.end(), {{Value()}});

    const SortLayout layout(schema, {&order, 1}, 1);
    const Batch batch = make_batches(schema, sorted)[0];
    std::vector<std::byte> encoded(batch.size * layout.size());
    layout.encode(batch, encoded.data());
    for (size_t i = 0; i < batch.size; ++i) {
      const std::byte* row = &encoded[i * layout.size()];
      CHECK(layout.decode(0, {&row, 1}).value(0) == sorted[i].values[0]);
      CHECK(layout.compare(row, row) == 0);
      if (i == 0) continue;
      CHECK(layout.compare(row - layout.size(), row) < 0);
      CHECK(layout.prefix(row - layout.size()) <= layout.prefix(row));
    }
  }
}

TEST_CASE("encoded rows sort as their values do, in each direction") {
  using Limits = std::numeric_limits<int64_t>;
  check_sort_order({TypeId::Boolean}, {false, true});
  check_sort_order({TypeId::TinyInt}, {int64_t{-128}, int64_t{-1}, int64_t{0}, int64_t{127}});
  check_sort_order({TypeId::UInteger}, {int64_t{0}, int64_t{1} << 31, (int64_t{1} << 32) - 1});
  check_sort_order({TypeId::BigInt}, {Limits::min(), int64_t{0}, int64_t{1}, Limits::max()});
  check_sort_order(decimal_type(38, 0), {-power_of_ten(37), int128{-1}, power_of_ten(20)});
  check_sort_order({TypeId::Double}, {-HUGE_VAL, -1.5, 0.0, 1e-300, HUGE_VAL});
  check_sort_order({TypeId::Varchar},
                   {std::string(), std::string("a"), std::string(20, 'a'),
                    std::string(20, 'a') + "b", std::string("b"), std::string("\xc3\xa9")});
}

}  // namespace
}  // namespace frun
