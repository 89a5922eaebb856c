#pragma once

#include "core/data/batch.hpp"
#include "core/functions/evaluator.hpp"
#include "core/operators/step_log.hpp"

namespace frun {

/// A part of a table's input that has an order of its own: a connector, or one of its partitions.
struct Lane {
  size_t input = 0;
  int32_t partition = 0;

  auto operator<=>(const Lane&) const = default;
};

/// Leads from a table's rows back to the records that they came from. The input of a step comes
/// in pieces, and a piece's number is the order of the task that read it.
class RecordLocator {
 public:
  virtual ~RecordLocator() = default;

  /// A reject with no reason yet. `record` is the row's value in its batch's records column.
  virtual Reject locate(size_t piece, int64_t record) const = 0;
  /// The piece's input began after its beginning, so a delete's row may never come.
  virtual bool starts_midway(size_t piece) const = 0;
  /// The piece's inserts and updates leave a key's row as it is, if there is one.
  virtual bool ignores_conflicts(size_t /*piece*/) const { return false; }
  /// For a table with LATENESS, each piece is of one lane.
  virtual Lane lane(size_t piece) const = 0;
};

/// One worker's turn at one piece of work.
struct Task {
  uint64_t step;
  /// Numbers the tasks of a step, in a way that does not depend on timing.
  size_t order;
  StepLog& log;
  const RecordLocator& records;

  /// Logs the rows of `batch` on which an expression failed. `schema` names its columns.
  void report(const RowErrors& errors, const Batch& batch, const Schema& schema) const;
  void report(Fault fault, const Span& expression, const Batch& batch, size_t row,
              const Schema& schema) const;
};

/// As "a = 1, b = 'x'".
std::string describe_row(const Batch& batch, size_t row, const Schema& schema);

}  // namespace frun
