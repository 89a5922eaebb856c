#pragma once

#include <doctest/doctest.h>

#include <random>

#include "core/data/calendar.hpp"
#include "core/data/text.hpp"
#include "core/data/variant.hpp"
#include "core/functions/evaluator.hpp"

namespace frun {

inline ExprPtr sample_constant(const DataType& type, std::string_view text) {
  return make_constant(type, text == "NULL" ? Value() : parse_value(type, text).value());
}

/// One column of `type`, from the text of each value.
inline Batch sample_batch(const DataType& type, const std::vector<std::string>& texts) {
  ColumnBuilder builder(type.physical(), texts.size());
  for (size_t row = 0; row < texts.size(); ++row) {
    builder.set_value(row, sample_constant(type, texts[row])->value);
  }
  return {texts.size(), {builder.finish(texts.size())}};
}

/// The text of each row's value, or of its fault.
inline std::vector<std::string> outcomes_of(const Expr& expr, const Batch& input,
                                            const RowMask& active = RowMask::all()) {
  RowErrors errors;
  const Column result = evaluate(expr, input, active, errors);
  REQUIRE(result.physical() == expr.type.physical());
  std::vector<std::string> texts;
  texts.reserve(input.size);
  for (size_t row = 0; row < input.size; ++row) {
    texts.push_back(active.test(row) ? format_value(expr.type, result.value(row)) : "-");
  }
  for (const RowError& error : errors.list) texts[error.row] = describe(error.fault);
  return texts;
}

/// Values of any type, often extreme ones.
class ValueSampler {
 public:
  explicit ValueSampler(uint64_t seed) : random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }

  Value value(const DataType& type) {
    switch (type.id) {
      case TypeId::Null: return {};
      case TypeId::Boolean: return below(2) == 0;
      case TypeId::Real: return canonical(static_cast<float>(floating()));
      case TypeId::Double: return floating();
      case TypeId::Date: return static_cast<int64_t>(within({kMinDate, kMaxDate}));
      case TypeId::Time: return static_cast<int64_t>(within({0, kNanosPerDay - 1}));
      case TypeId::TimestampTz:
      case TypeId::Timestamp: return static_cast<int64_t>(within({kMinTimestamp, kMaxTimestamp}));
      case TypeId::LongInterval: return static_cast<int64_t>(within({INT32_MIN, INT32_MAX}));
      case TypeId::Uuid: return static_cast<int128>(uint128{random_()} << 64 | random_());
      default: break;
    }
    if (type.is_nested()) {
      ItemWriter out;
      type == kVariantType ? add_variant(out) : add_list(out, type);
      return std::string(out.bytes());
    }
    if (type.physical() == Physical::String) return text();
    const int128 number = within(exact_range(type));
    return type.physical() == Physical::Int128 ? Value(number) : static_cast<int64_t>(number);
  }

  Column column(const DataType& type, size_t size, bool nullable) {
    ColumnBuilder builder(type.physical(), size);
    for (size_t row = 0; row < size; ++row) {
      builder.set_value(row, nullable && below(8) == 0 ? Value() : value(type));
    }
    return builder.finish(size);
  }

 private:
  void add_list(ItemWriter& out, const DataType& type) {
    const size_t start = out.begin_list();
    for (size_t rounds = type.id == TypeId::Row ? 1 : below(5); rounds > 0; --rounds) {
      for (const Field& member : type.fields()) {
        out.add(member.type, below(6) == 0 ? Value() : value(member.type));
      }
    }
    type.id == TypeId::Map ? out.end_map(start) : out.end_list();
  }
  void add_variant(ItemWriter& out) {
    static const std::vector<DataType> types{{TypeId::Boolean},
                                             {TypeId::BigInt},
                                             {TypeId::UBigInt},
                                             {TypeId::Double},
                                             {TypeId::Varchar},
                                             {TypeId::Date},
                                             decimal_type(9, 1),
                                             array_type(kVariantType),
                                             map_type({TypeId::Varchar}, kVariantType),
                                             map_type({TypeId::TinyInt}, kVariantType)};
    if (below(10) == 0) return add_variant_null(out);
    const DataType& type = types[below(types.size())];
    ItemWriter content;
    content.add(type, value(type));
    add_as_variant(out, type, content.item());
  }
  int128 within(const ExactRange& range) {
    if (below(6) == 0) return below(2) == 0 ? range.min : range.max;
    const auto bits = static_cast<int128>(uint128{random_()} << 64 | random_());
    const int128 number = (below(2) == 0 ? bits % 5 : bits >> below(128)) % range.max;
    return range.contains(number) ? number : -number;
  }
  double floating() {
    const std::array<double, 8> special{0, 1, -2.5, 0.29, 1e300, HUGE_VAL, -HUGE_VAL, NAN};
    return below(2) == 0 ? canonical(special[below(special.size())])
                         : static_cast<double>(within({INT64_MIN, INT64_MAX})) / 8;
  }
  std::string text() {
    constexpr std::array kPieces{
        "a", "b",          " ",        "%",     "_",     "é",   "ß€", "12",
        "(", "2024-02-29", "10:00:00", "%F %T", "false", "UTC", "$1", "a long run of text"};
    std::string result;
    for (size_t count = below(4); count > 0; --count) result += kPieces[below(kPieces.size())];
    return result;
  }

  std::mt19937_64 random_;
};

}  // namespace frun
