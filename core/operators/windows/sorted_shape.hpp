#pragma once

#include "core/plan/node.hpp"
#include "core/state/index_node.hpp"
#include "core/state/row_table.hpp"

namespace frun {

/// How rows are stored by PARTITION BY and ORDER BY: the former's columns once for each group, and
/// the others in each row. Ties break on those, from left to right and with NULLs first.
///
/// Threads: immutable.
class SortedShape {
 public:
  /// Each row also has the columns that `calls` read, with a tally for those that ignore NULLs.
  SortedShape(const Schema& input, const WindowOrder& window,
              std::span<const WindowCall> calls = {});

  const Schema& schema() const { return schema_; }
  const std::vector<size_t>& keys() const { return keys_; }
  const RowLayout& key_layout() const { return key_layout_; }
  const IndexFormat& format() const { return format_; }
  const SortLayout& layout() const { return format_.layout(); }

  /// The frame of `call`, in the form that is quickest to follow.
  Frame frame_of(const WindowCall& call) const;
  /// Of the rows that `call` does not skip.
  Tally tally_of(const WindowCall& call) const;

  /// An input column that rows have.
  Column decode(size_t column, std::span<const std::byte* const> rows) const;
  /// Every input column, of rows that belong to the entries of `table` with the same index.
  std::vector<Column> decode(const RowTable& table, std::span<std::byte* const> groups,
                             std::span<const std::byte* const> rows) const;

 private:
  Schema schema_;
  std::vector<size_t> keys_;
  bool is_ordered_;
  RowLayout key_layout_;
  std::vector<ColumnOrder> fields_;
  /// For each input column: its first field, or kNoField.
  std::vector<size_t> column_fields_;
  std::vector<size_t> tallied_fields_;
  IndexFormat format_;
};

/// The input columns that `call` reads.
std::vector<size_t> columns_read(const WindowCall& call);

/// A flat column without NULLs.
Column int64_column(std::span<const int64_t> values);

}  // namespace frun
