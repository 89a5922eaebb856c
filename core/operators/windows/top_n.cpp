#include "core/operators/windows/top_n.hpp"

#include <cmath>

#include "core/operators/windows/ranks.hpp"

namespace frun {
namespace {

/// More than any group's size, and safe to double.
constexpr uint64_t kEndlessRank = uint64_t{1} << 61;

/// Moves to the front, and gives, some of `rows` among which the first `count` in order are. They
/// are those up to a bound from a sample, which most rows fail in one predictable comparison.
std::span<RowChange> narrowed_by_sample(std::span<RowChange> rows, size_t count) {
  constexpr size_t kMinStride = 4;
  const auto stride = static_cast<size_t>(std::sqrt(rows.size() / count));
  if (stride < kMinStride) return rows;
  const std::span<RowChange> sample = rows.first(rows.size() / stride);
  for (size_t i = 0; i < sample.size(); ++i) std::swap(sample[i], rows[i * stride]);
  std::ranges::nth_element(sample, sample.begin() + (count - 1), {}, &RowChange::prefix);
  const auto is_within = [bound = sample[count - 1].prefix](const RowChange& row) {
    return row.prefix <= bound;
  };
  return {rows.begin(), std::partition(rows.begin(), rows.end(), is_within)};
}

}  // namespace

/// Gathers stored rows into batches, and emits them.
class TopN::Output {
 public:
  Output(const TopN& owner, const RowTable& table, const Task& task)
      : owner_(owner), table_(table), task_(task) {}

  /// `sign` is that of the weights.
  void add(SortedGroups::Group& group, const OrderedRows& rows, PositionRange range, int64_t sign) {
    if (range.empty()) return;
    const TopNNode& top = owner_.top_;
    const bool copies_differ = top.with_rank && top.ranking == WindowKind::RowNumber;
    RankCounter ranks(top.with_rank ? top.ranking : WindowKind::RowNumber, rows);
    int64_t position = range.begin;
    RowCursor(rows).for_each(range, [&](const std::byte* row, int64_t copies) {
      const int64_t together = copies_differ ? 1 : copies;
      for (const int64_t end = position + copies; position < end; position += together) {
        groups_[size_] = group.entry();
        rows_[size_] = row;
        ranks_[size_] = ranks.next(position, row);
        weights_[size_] = sign * together;
        if (++size_ == kBatchRows) flush();
      }
    });
  }

  void flush() {
    const size_t size = std::exchange(size_, 0);
    if (size == 0) return;
    Batch batch{size, owner_.shape_.decode(table_, {groups_.data(), size}, {rows_.data(), size}),
                int64_column({weights_.data(), size})};
    if (owner_.top_.with_rank) batch.columns.push_back(int64_column({ranks_.data(), size}));
    owner_.emit(batch, task_);
  }

 private:
  const TopN& owner_;
  const RowTable& table_;
  const Task& task_;
  size_t size_ = 0;
  std::array<std::byte*, kBatchRows> groups_;
  std::array<const std::byte*, kBatchRows> rows_;
  std::array<int64_t, kBatchRows> ranks_;
  std::array<int64_t, kBatchRows> weights_;
};

TopN::TopN(const Node& node, Expiry expiry, size_t partitions)
    : SortedOperator({node.inputs[0]->schema, std::get<TopNNode>(node.op).window},
                     std::move(expiry), partitions),
      top_(std::get<TopNNode>(node.op)),
      skipped_ranks_(std::min(top_.offset, kEndlessRank)),
      last_rank_(skipped_ranks_ + std::min(top_.limit.value_or(kEndlessRank), kEndlessRank)),
      forgets_(node.inputs[0]->properties.append_only && top_.limit),
      admission_(top_.ranking == WindowKind::RowNumber ? Admission::Earlier : Admission::Peers) {
  for (size_t i = 0; i < exchange_.partitions(); ++i) partitions_.emplace_back(shape_, admission_);
}

void TopN::push(size_t /*port*/, const Batch& batch, const Task& task) {
  if (skipped_ranks_ == last_rank_) return;
  const bool filters = forgets_ && shape_.keys().empty() &&
                       (full_group_ != nullptr || std::cmp_less(last_rank_, batch.size));
  exchange_.send(filters ? batch.select(candidates(batch)) : batch, shape_.keys(), task);
}

RowMask TopN::candidates(const Batch& batch) const {
  const SortLayout& layout = shape_.layout();
  const auto encoded = std::make_unique_for_overwrite<std::byte[]>(batch.size * layout.size());
  layout.encode(batch, encoded.get());
  // `shortlist` reads no weights, so they can hold the rows' numbers.
  std::array<RowChange, kBatchRows> admitted;
  const std::byte* cutoff = full_group_ != nullptr ? full_group_->root.bookmark : nullptr;
  size_t count = 0;
  for (size_t i = 0; i < batch.size; ++i) {
    const std::byte* row = encoded.get() + i * layout.size();
    if (!admits(layout, admission_, cutoff, row)) continue;
    admitted[count++] = {layout.prefix(row), row, static_cast<int64_t>(i)};
  }
  RowMask rows;
  for (const RowChange& change : shortlist({admitted.data(), count})) rows.set(change.weight);
  return rows;
}

std::span<RowChange> TopN::shortlist(std::span<RowChange> inserts) const {
  if (std::cmp_less_equal(inserts.size(), last_rank_)) return inserts;
  if (top_.ranking == WindowKind::RowNumber) inserts = narrowed_by_sample(inserts, last_rank_);
  const SortLayout& layout = shape_.layout();
  const auto are_peers = [&](const RowChange& a, const RowChange& b) {
    return layout.compare_keys(a.row, b.row) == 0;
  };
  // Under DENSE_RANK, it takes more rows for as long as they have too few different keys.
  auto end = inserts.begin();
  for (int64_t wanted = last_rank_; wanted > 0 && end != inserts.end();) {
    const auto begin = end;
    end += std::min<int64_t>(std::max<int64_t>(wanted, begin - inserts.begin()),
                             inserts.end() - begin);
    std::nth_element(begin, end - 1, inserts.end(), RowChangeOrder{layout});
    if (top_.ranking == WindowKind::RowNumber) break;
    end = std::partition(end, inserts.end(), [&, last = end[-1]](const RowChange& other) {
      return are_peers(last, other);
    });
    if (top_.ranking == WindowKind::Rank) break;
    std::sort(begin, end, RowChangeOrder{layout});
    for (auto at = begin; at != end; ++at) wanted -= at == begin || !are_peers(at[-1], *at) ? 1 : 0;
  }
  return {inserts.begin(), end};
}

void TopN::run(size_t /*round*/, size_t partition, const Task& task) {
  SortedGroups& groups = partitions_[partition];
  Output output(*this, groups.table(), task);
  const size_t rows_changed = exchange_.waiting_rows(partition);
  const auto visit = [&](SortedGroups::Group& group, std::span<RowChange> changes) {
    const GroupChange change = groups.apply(group, forgets_ ? shortlist(changes) : changes);
    emit_change(group, change, output);
    if (forgets_) trim(groups, group, change.after);
  };
  groups.update(exchange_.take(partition), task.step, visit, [&] { output.flush(); });
  expiry_.after(partition, rows_changed, [&] {
    const auto drop_if_old = [&](SortedGroups::Group& group, const OrderedRows& rows) {
      if (!groups.is_before(group, expiry_.column(), expiry_.bound())) return;
      groups.drop(group, std::array{PositionRange{0, rows.size()}});
    };
    return groups.sweep(drop_if_old, [] {});
  });
}

PositionRange TopN::in_range(const OrderedRows& rows) const {
  return {rows_up_to_rank(top_.ranking, rows, skipped_ranks_),
          rows_up_to_rank(top_.ranking, rows, last_rank_)};
}

void TopN::emit_change(SortedGroups::Group& group, const GroupChange& change,
                       Output& output) const {
  const PositionRange old_range = in_range(change.before);
  const PositionRange new_range = in_range(change.after);
  const auto remove = [&](PositionRange old_positions) {
    output.add(group, change.before, old_positions & old_range, -1);
  };
  const auto add = [&](PositionRange new_positions) {
    output.add(group, change.after, new_positions & new_range, 1);
  };
  const auto keep = [&](const Stretch& stretch) {
    PositionRange steady = stretch.positions & old_range & new_range.shifted(-stretch.shift);
    if (top_.with_rank && !steady.empty()) {
      steady = steady & steady_ranks(top_.ranking, change, stretch);
    }
    for_each_outside(stretch.positions, steady, [&](PositionRange part) {
      remove(part);
      add(part.shifted(stretch.shift));
    });
  };
  change.walk(keep, remove, add);
}

void TopN::trim(SortedGroups& groups, SortedGroups::Group& group, OrderedRows rows) {
  const int64_t end = rows_up_to_rank(top_.ranking, rows, last_rank_);
  const bool full = top_.ranking == WindowKind::DenseRank
                        ? rows.size() != 0 && rows.peer_groups_before(end - 1) + 1 == last_rank_
                        : end >= last_rank_;
  if (end < rows.size()) {
    rows = groups.drop(group, std::array{PositionRange{end, rows.size()}}).after;
  }
  if (!full) return;
  group.root.bookmark = rows.row_at(end - 1);
  if (shape_.keys().empty()) full_group_ = &group;
}

void TopN::save(StateWriter write) const {
  for (const SortedGroups& groups : partitions_) groups.save(write);
}

void TopN::restore(size_t /*part*/, size_t partition, const Batch& rows) {
  SortedGroups& groups = partitions_[partition];
  groups.restore(rows, [&](SortedGroups::Group& group, const OrderedRows& all) {
    if (forgets_) trim(groups, group, all);
  });
}

}  // namespace frun
