#include "core/operators/windows/window.hpp"

#include "core/functions/aggregates/accumulator.hpp"
#include "core/operators/row_versions.hpp"
#include "core/operators/time/stale_rows.hpp"

namespace frun {
namespace {

SortedShape shape_of_window(const Node& node) {
  const auto& window = std::get<WindowNode>(node.op);
  return {node.inputs[0]->schema, window.window, window.calls};
}

std::unique_ptr<CallEvaluator> make_call_evaluator(const WindowCall& call,
                                                   const SortedShape& shape) {
  switch (call.kind) {
    case WindowKind::RowNumber:
    case WindowKind::Rank:
    case WindowKind::DenseRank:
    case WindowKind::PercentRank:
    case WindowKind::CumeDist: return make_rank_evaluator(call);
    case WindowKind::Ntile: return make_tile_evaluator(call);
    case WindowKind::Lag:
    case WindowKind::Lead:
    case WindowKind::FirstValue:
    case WindowKind::LastValue:
    case WindowKind::NthValue: return make_value_evaluator(call, shape);
    case WindowKind::Aggregate:
      return call.distinct || call.aggregate.make_accumulator(true)->owns_memory()
                 ? make_sliding_evaluator(call, shape)
                 : make_merging_evaluator(call, shape);
  }
  FRUN_UNREACHABLE();
}

/// It counts on its way for a call that ignores NULLs, which then needs no search of its own.
RowCursor cursor_of(const OrderedRows& rows) {
  return RowCursor(rows, rows.format().tallies() > 0 ? Tally{0} : kAllRows);
}

/// Whether the result of the row at an old `position` is the same in both versions.
bool keeps_result(CallEvaluator& evaluator, const GroupChange& change, const Stretch& stretch,
                  int64_t position) {
  const std::byte* row = change.before.row_at(position);
  const auto result = [&](Version version, int64_t at, RowMask& failed) {
    const WindowRows::Run run{change.group, RowCursor(change.rows(version)), 0, 1};
    return evaluator.evaluate({version, {&run, 1}, {&row, 1}, {&at, 1}}, failed);
  };
  RowMask failed_before;
  RowMask failed_after;
  const Column before = result(Version::Before, position, failed_before);
  const Column after = result(Version::After, position + stretch.shift, failed_after);
  return failed_before == failed_after && agreeing_rows(before, after, RowMask::first(1)).any();
}

/// Appends `range` to `affected`, less the long runs in it that share one result, and keep it.
void append_unless_kept(CallEvaluator& evaluator, const GroupChange& change, const Stretch& stretch,
                        PositionRange range, std::vector<PositionRange>& affected) {
  const Sharing sharing = evaluator.sharing();
  RowCursor cursor(change.before);
  while (sharing != Sharing::None && range.size() >= kWorthProving) {
    PositionRange part{range.begin, range.begin + kWorthProving};
    const std::byte* first = cursor.seek(part.begin);
    const bool shared = sharing == Sharing::All ||
                        change.before.layout().compare_keys(first, cursor.seek(part.end - 1)) == 0;
    if (shared) part = sharing == Sharing::All ? range : range & change.before.peers(first);
    if (!shared || !keeps_result(evaluator, change, stretch, part.begin)) affected.push_back(part);
    range.begin = part.end;
  }
  if (!range.empty()) affected.push_back(range);
}

}  // namespace

/// Up to a batch of rows of one version that wait for their results.
struct Window::WaitingRows {
  std::vector<WindowRows::Run> runs;
  std::vector<std::byte*> groups;
  std::vector<const std::byte*> rows;
  std::vector<int64_t> positions;
  std::vector<int64_t> weights;
  /// Those that the other version has too.
  std::vector<RowIndex> kept;
  /// The position after the last row's copies.
  int64_t end_position = 0;

  size_t size() const { return rows.size(); }

  /// `cursor` stands at the row.
  void add(std::byte* group, Version version, const RowCursor& cursor, PositionRange copies) {
    if (runs.empty() || runs.back().group != group || end_position != copies.begin) {
      runs.push_back({group, cursor, size(), size()});
    }
    ++runs.back().end;
    end_position = copies.end;
    groups.push_back(group);
    rows.push_back(cursor.row());
    positions.push_back(copies.begin);
    weights.push_back(version == Version::Before ? -copies.size() : copies.size());
  }

  void clear() {
    runs.clear();
    groups.clear();
    rows.clear();
    positions.clear();
    weights.clear();
    kept.clear();
  }
};

class Window::Partition {
 public:
  explicit Partition(const Window& owner) : owner_(owner), groups_(owner.shape_) {
    for (const WindowCall& call : owner.window_.calls) {
      evaluators_.push_back(make_call_evaluator(call, owner.shape_));
      copies_differ_ = copies_differ_ || evaluators_.back()->sharing() == Sharing::None;
    }
  }

  void update(const Exchange::Parcels& parcels, const Task& task) {
    const auto visit = [&](SortedGroups::Group& group, std::span<RowChange> changes) {
      const GroupChange change = groups_.apply(group, changes);
      for (const auto& evaluator : evaluators_) evaluator->begin_change(change);
      RowCursor before = cursor_of(change.before);
      RowCursor after = cursor_of(change.after);
      change.walk(
          [&](const Stretch& stretch) { add_affected(change, stretch, before, after, task); },
          [&](PositionRange gone) { add_rows(change.group, Version::Before, before, gone, task); },
          [&](PositionRange come) { add_rows(change.group, Version::After, after, come, task); });
    };
    groups_.update(parcels, task.step, visit, [&] {
      flush(task);
      settle();
    });
  }

  /// Drops the rows that no later change can see, and emits nothing. Gives how many groups are
  /// left.
  size_t sweep(size_t column, Tick bound) {
    const StaleRows stale(owner_.window_, owner_.shape_, column, bound);
    const auto visit = [&](SortedGroups::Group& group, const OrderedRows& rows) {
      affected_.clear();
      stale.find(groups_, group, rows, affected_);
      if (affected_.empty()) return;
      const GroupChange change = groups_.drop(group, affected_);
      for (const auto& evaluator : evaluators_) evaluator->begin_change(change);
    };
    return groups_.sweep(visit, [&] { settle(); });
  }

  /// Evaluators only cache what follows from these.
  SortedGroups& groups() { return groups_; }

 private:
  void settle() {
    for (const auto& evaluator : evaluators_) evaluator->settle(groups_.old_nodes());
  }

  /// Output rows of one version.
  struct Results {
    Batch batch;
    RowMask present;
  };

  /// Moves `cursor` through `range`. Calls `add(positions)` at each row, or for each copy if those
  /// can differ.
  template <class Add>
  void for_each_output(RowCursor& cursor, PositionRange range, const Task& task, Add add) {
    int64_t position = range.begin;
    cursor.for_each(range, [&](const std::byte* /*row*/, int64_t copies) {
      const int64_t together = copies_differ_ ? 1 : copies;
      for (const int64_t end = position + copies; position < end; position += together) {
        add(PositionRange{position, position + together});
        if (before_.size() == kBatchRows || after_.size() == kBatchRows) flush(task);
      }
    });
  }

  void add_rows(std::byte* group, Version version, RowCursor& cursor, PositionRange range,
                const Task& task) {
    WaitingRows& waiting = version == Version::Before ? before_ : after_;
    for_each_output(cursor, range, task,
                    [&](PositionRange copies) { waiting.add(group, version, cursor, copies); });
  }

  void add_affected(const GroupChange& change, const Stretch& stretch, RowCursor& before,
                    RowCursor& after, const Task& task) {
    affected_.clear();
    for (const auto& evaluator : evaluators_) {
      suspects_.clear();
      evaluator->find_affected(change, stretch, suspects_);
      for (const PositionRange& range : suspects_) {
        append_unless_kept(*evaluator, change, stretch, range, affected_);
      }
    }
    std::ranges::sort(affected_, {}, &PositionRange::begin);
    for (size_t i = 0; i < affected_.size();) {
      PositionRange range = affected_[i++];
      while (i < affected_.size() && affected_[i].begin <= range.end) {
        range.end = std::max(range.end, affected_[i++].end);
      }
      for_each_output(before, range, task, [&](PositionRange copies) {
        before_.kept.push_back(static_cast<RowIndex>(before_.size()));
        after_.kept.push_back(static_cast<RowIndex>(after_.size()));
        before_.add(change.group, Version::Before, before, copies);
        after.seek(copies.begin + stretch.shift);
        after_.add(change.group, Version::After, after, copies.shifted(stretch.shift));
      });
    }
  }

  Results evaluate(const WaitingRows& waiting, Version version, const Task& task) {
    if (waiting.size() == 0) return {};
    const SortedShape& shape = owner_.shape_;
    Results results{{waiting.size(), shape.decode(groups_.table(), waiting.groups, waiting.rows),
                     int64_column(waiting.weights)},
                    RowMask::first(waiting.size())};
    for (size_t i = 0; i < evaluators_.size(); ++i) {
      const WindowCall& call = owner_.window_.calls[i];
      RowMask failed;
      results.batch.columns.push_back(evaluators_[i]->evaluate(
          {version, waiting.runs, waiting.rows, waiting.positions}, failed));
      failed.for_each([&](size_t row) {
        task.report(call.aggregate.fault, call.span, results.batch, row, shape.schema());
      });
      results.present &= ~failed;
    }
    return results;
  }

  /// Takes the rows whose results are the same out of both versions.
  void drop_unchanged(Results& before, Results& after) const {
    RowMask same = RowMask::where(before_.kept.size(), [&](size_t i) {
      return before.present.test(before_.kept[i]) && after.present.test(after_.kept[i]);
    });
    for (size_t column = owner_.shape_.schema().size();
         column < before.batch.columns.size() && same.any(); ++column) {
      same = agreeing_rows(before.batch.columns[column].gather(before_.kept),
                           after.batch.columns[column].gather(after_.kept), same);
    }
    same.for_each([&](size_t i) {
      before.present.reset(before_.kept[i]);
      after.present.reset(after_.kept[i]);
    });
  }

  void flush(const Task& task) {
    Results before = evaluate(before_, Version::Before, task);
    Results after = evaluate(after_, Version::After, task);
    drop_unchanged(before, after);
    for (const Results* results : {&before, &after}) {
      if (results->present.any()) owner_.emit(results->batch.select(results->present), task);
    }
    before_.clear();
    after_.clear();
  }

  const Window& owner_;
  SortedGroups groups_;
  std::vector<std::unique_ptr<CallEvaluator>> evaluators_;
  /// Copies of one row may have different results.
  bool copies_differ_ = false;
  WaitingRows before_;
  WaitingRows after_;
  std::vector<PositionRange> suspects_;
  std::vector<PositionRange> affected_;
};

Window::Window(const Node& node, Expiry expiry, size_t partitions)
    : SortedOperator(shape_of_window(node), std::move(expiry), partitions),
      window_(std::get<WindowNode>(node.op)) {
  for (size_t i = 0; i < exchange_.partitions(); ++i) {
    partitions_.push_back(std::make_unique<Partition>(*this));
  }
}

Window::~Window() = default;

void Window::run(size_t /*round*/, size_t partition, const Task& task) {
  const size_t changes = exchange_.waiting_rows(partition);
  partitions_[partition]->update(exchange_.take(partition), task);
  expiry_.after(partition, changes,
                [&] { return partitions_[partition]->sweep(expiry_.column(), expiry_.bound()); });
}

void Window::save(StateWriter write) const {
  for (const auto& partition : partitions_) partition->groups().save(write);
}

void Window::restore(size_t /*part*/, size_t partition, const Batch& rows) {
  partitions_[partition]->groups().restore(rows);
}

}  // namespace frun
