#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/connector/envelope.hpp"
#include "core/connector/input_format.hpp"
#include "core/functions/expr.hpp"

namespace frun {

/// The DEFAULTs of one input's table that read CONNECTOR_METADATA(), computed a batch at a time.
///
/// A member that the SQL names is a typed column, so a cast to its own type costs nothing. The
/// VARIANT as a whole is built only for SQL that uses it as a whole.
class MetadataDefaults {
 public:
  /// Where a row came from.
  struct Origin {
    std::string_view record;
    /// Its place among the chunk's messages, if there are any.
    uint32_t message = 0;
    bool is_delete = false;
  };

  /// The rows of a batch that take one or more of these defaults.
  struct Rows {
    const InputChunk& chunk;
    std::span<const Envelope> envelopes;
    /// By row. Only those in `absent` are set.
    std::span<const Origin> origins;
    /// For each of `columns()`, the rows that take its default.
    std::span<const RowMask> absent;
  };

  /// Gives `target` the defaults that `exprs` have for an input that offers `fields`. Those are
  /// Table::metadata_defaults.
  static void plan(std::span<const ExprPtr> exprs, std::vector<MetadataField> fields,
                   DecodeTarget& target);
  /// Whether one of those has CONNECTOR_METADATA()['name'] in it.
  static bool names_member(const Expr& expr, std::string_view name);

  /// The table's columns whose default differs from row to row.
  std::span<const size_t> columns() const { return columns_; }
  bool reads_envelopes() const;

  /// Sets the absent values in `batch`, which has the columns of `target`. Rejects the rows whose
  /// default fails, or is a NULL that the column forbids, and returns the others.
  RowMask fill(const DecodeTarget& target, const Rows& rows, Batch& batch, DecodeOutput& out) const;

 private:
  /// Expressions read a column for each field, and then these.
  enum Extra : uint8_t { Whole, IsAbsent, Given, kExtras };

  size_t input(Extra extra) const { return fields_.size() + extra; }
  ExprPtr over_fields(const ExprPtr& expr) const;
  ExprPtr member(const Expr& expr) const;
  void add(size_t column, const ExprPtr& value);
  Batch inputs(const Rows& rows, const RowMask& active, size_t size) const;
  Column whole(const Batch& fields, const RowMask& active) const;

  std::vector<MetadataField> fields_;
  /// By input column.
  std::vector<bool> is_read_;
  std::vector<size_t> columns_;
  /// For each of those: its default where it IsAbsent, and else what was Given.
  std::vector<ExprPtr> values_;
};

}  // namespace frun
