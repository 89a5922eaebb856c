#pragma once

#include <variant>

#include "core/connector/source.hpp"
#include "core/data/nested.hpp"
#include "transports/datagen/numbers.hpp"

namespace frun {

/// Settings that could make a larger record are refused.
inline constexpr size_t kMaxGeneratedRecordBytes = size_t{16} << 20;

/// Throws a DiagnosticError at `span` if `bytes` are too many for a record.
void check_record_bytes(double bytes, const Span& span);

/// Makes the values of one column, or of one part of a nested value. Many threads may share it.
class FieldMaker {
 public:
  /// Throws a DiagnosticError for settings that do not fit the field.
  FieldMaker(const Field& field, const FieldSettings& settings);

  /// About the size of its largest value.
  double max_bytes() const { return max_bytes_; }

  /// The values for `records`. Each is a function of `key` and its number.
  Column column(uint64_t key, Ticket records) const;

 private:
  /// One of given items.
  struct Listed {
    std::vector<std::string> items;
    Picker picker;

    Item pick(uint64_t index, Random& random) const {
      return Item(items[static_cast<size_t>(picker.pick(index, random))]);
    }
  };
  /// A number as text.
  struct Counter {
    int64_t scale;
  };
  /// Letters and digits, or else a phrase.
  struct Text {
    ExactMaker lengths;
    const Phrase* phrase;
  };
  struct Bytes {
    ExactMaker lengths;
  };
  /// An ARRAY, or with two members a MAP.
  struct Collection {
    ExactMaker lengths;
  };
  struct Row {};
  using Recipe = std::variant<Row, ExactMaker, RealMaker, Listed, Counter, Text, Bytes, Collection>;

  /// Buffers that a column's rows reuse.
  struct Scratch {
    ItemWriter item;
    std::string text;
  };

  Recipe plan(const Field& field, const FieldSettings& settings);
  Recipe plan_listed(std::vector<std::string> items, const FieldSettings& settings);
  Recipe plan_text(const FieldSettings& settings);
  /// The lengths of a sequence of the members, which were added before.
  ExactMaker plan_lengths(const FieldSettings& settings);
  void add_member(const Field& field, const FieldSettings* settings, const FieldSettings& owner);

  // `index` is the value's place among its kind: a record's number, or an element's position.

  bool draws_null(Random& random) const {
    return null_percentage_ != 0 && random.below(100) < null_percentage_;
  }
  /// Of a Counter, Text or Bytes.
  std::string_view text(uint64_t index, Random& random, Scratch& scratch) const;
  /// Of the member of Bytes.
  char byte(uint64_t index, Random& random) const;
  /// Adds a value that may be NULL, or one that is not drawn as NULL, to `scratch.item`.
  void add_item(uint64_t index, Random& random, Scratch& scratch) const;
  void add_present_item(uint64_t index, Random& random, Scratch& scratch) const;

  DataType type_;
  uint32_t null_percentage_;
  double max_bytes_ = sizeof(int64_t);
  std::vector<FieldMaker> members_;
  Recipe recipe_;
};

}  // namespace frun
