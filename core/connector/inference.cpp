#include "core/connector/inference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>

#include "core/connector/local_number.hpp"
#include "core/connector/time_reading.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

/// An object with more members than this has data for keys.
constexpr size_t kMaxInferredFields = 1000;

/// The types that all scalars so far could have.
enum ScalarFits : uint16_t {
  kFitsBoolean = 1 << 0,
  kFitsBigInt = 1 << 1,
  kFitsDecimal = 1 << 2,
  kFitsDouble = 1 << 3,
  kFitsDate = 1 << 4,
  kFitsTime = 1 << 5,
  kFitsTimestamp = 1 << 6,
  kFitsUuid = 1 << 7,
  kFitsAnything = (1 << 8) - 1,
};

uint16_t fits_of_string(std::string_view text) {
  constexpr size_t kUuidSize = 36;
  // The parsers also take 1-2-3 and 3:45, which are rarely meant so.
  const bool has_year = text.size() >= 8 && text.find('-') == 4;
  const bool has_hour = text.find(':') == 2 || std::ranges::count(text, ':') == 2;
  return (has_year && parse_date(text) ? kFitsDate : 0) |
         (has_year && parse_timestamp(text) ? kFitsTimestamp : 0) |
         (has_hour && parse_time(text) ? kFitsTime : 0) |
         (text.size() == kUuidSize && parse_uuid(text) ? kFitsUuid : 0);
}

}  // namespace

/// What the numbers of one place need.
struct NumberEvidence {
  uint16_t fits = kFitsBigInt | kFitsDecimal | kFitsDouble;
  size_t whole_digits = 0;
  size_t scale = 0;
  size_t significant_digits = 0;

  void add(std::string_view text) {
    TextScanner scanner(text);
    scanner.accept('-');
    const std::string_view whole = scanner.digits();
    const std::string_view fraction = scanner.accept('.') ? scanner.digits() : std::string_view();
    // A code or a telephone number would lose its zeros or its plus.
    if ((whole.size() > 1 && whole[0] == '0') || text.starts_with('+') || !parse_double(text)) {
      fits = 0;
    }
    if (!scanner.at_end()) fits &= kFitsDouble;
    if (!parse_integer(text)) fits &= ~kFitsBigInt;
    whole_digits = std::max(whole_digits, whole.size());
    scale = std::max(scale, fraction.size());
    const size_t first = std::min(text.find_first_of("123456789"), text.size());
    significant_digits = std::max<size_t>(
        significant_digits, std::ranges::count_if(text.substr(first), is_ascii_digit));
  }

  /// Exact where it can be. Later records get room for more digits on both sides of the point.
  std::optional<DataType> type() const {
    constexpr size_t kMinScale = 6;
    // Longer fractions come from floating-point arithmetic.
    constexpr size_t kMaxWrittenScale = 9;
    constexpr size_t kDoubleDigits = 17;
    if ((fits & kFitsBigInt) != 0) return DataType{TypeId::BigInt};
    if ((fits & kFitsDecimal) == 0) {
      return (fits & kFitsDouble) != 0 ? std::optional(DataType{TypeId::Double}) : std::nullopt;
    }
    if (scale > kMaxWrittenScale && significant_digits <= kDoubleDigits) {
      return DataType{TypeId::Double};
    }
    if (whole_digits + scale > kMaxDecimalPrecision) return std::nullopt;
    const size_t room = kMaxDecimalPrecision - whole_digits;
    return decimal_type(kMaxDecimalPrecision,
                        scale == 0 ? 0 : std::min(room, std::max(scale + 2, kMinScale)));
  }
};

struct TypeEvidence::Seen {
  size_t scalars = 0;
  size_t objects = 0;
  size_t arrays = 0;
  bool has_null = false;
  bool has_string = false;
  bool has_literal = false;
  uint16_t fits = kFitsAnything;
  NumberEvidence numbers;
  /// The patterns that read every string.
  std::vector<DateGuess> date_formats;
  /// The first scalar, for notes.
  std::string example;
  /// A text that only a `decimal_separator` would make a number, while all could be.
  std::string local_number;
  bool may_be_local_numbers = true;

  std::deque<std::pair<std::string, TypeEvidence>> members;
  std::map<std::string, TypeEvidence*, std::less<>> member_index;
  /// Of arrays.
  std::unique_ptr<TypeEvidence> elements;
  /// Takes the members past the limit.
  std::unique_ptr<TypeEvidence> surplus;

  void add_scalar(std::string_view text, bool may_be_literal, bool may_be_string);
  DataType scalar_type() const;
  DataType type(int depth) const;
  Field field(const std::string& name, size_t parents, int depth) const;
  void explain(InferredColumn& column, std::vector<std::string>& notes) const;
};

void TypeEvidence::Seen::add_scalar(std::string_view text, bool may_be_literal,
                                    bool may_be_string) {
  uint16_t own = may_be_string ? fits_of_string(text) : 0;
  if (may_be_literal && parse_boolean(text)) own |= kFitsBoolean;
  fits &= own;
  if (!may_be_literal) numbers.fits = 0;
  if (numbers.fits != 0) numbers.add(text);
  if (may_be_local_numbers && !parse_double(text)) {
    may_be_local_numbers = may_be_literal && !local_number_hint(text, {}).empty();
    if (local_number.empty()) local_number = text;
  }
  if (scalars++ == 0) {
    example = excerpt(text);
    if (may_be_string) date_formats = guess_date_formats(text);
  } else if (!date_formats.empty()) {
    const std::vector<DateGuess> own_formats = guess_date_formats(text);
    std::erase_if(date_formats, [&](const DateGuess& guess) {
      return std::ranges::count(own_formats, guess.pattern, &DateGuess::pattern) == 0;
    });
  }
}

DataType TypeEvidence::Seen::scalar_type() const {
  if (has_string && has_literal) return kVariantType;
  if ((fits & kFitsBoolean) != 0) return {TypeId::Boolean};
  if (const std::optional<DataType> number = numbers.type()) return *number;
  if ((fits & kFitsDate) != 0) return {TypeId::Date};
  if ((fits & kFitsTimestamp) != 0) return {TypeId::Timestamp};
  if ((fits & kFitsTime) != 0) return {TypeId::Time};
  if ((fits & kFitsUuid) != 0) return kUuidType;
  return has_literal ? kVariantType : DataType{TypeId::Varchar};
}

DataType TypeEvidence::Seen::type(int depth) const {
  const int shapes = (scalars != 0 ? 1 : 0) + (objects != 0 ? 1 : 0) + (arrays != 0 ? 1 : 0);
  if (shapes == 0) return {TypeId::Varchar};
  if (shapes > 1) return kVariantType;
  if (scalars != 0) return scalar_type();
  if (depth == kMaxInferredNesting || surplus) return kVariantType;
  if (arrays != 0) {
    const Seen& element = *elements->seen_;
    const bool is_unknown = element.scalars + element.objects + element.arrays == 0;
    return array_type(is_unknown ? kVariantType : element.type(depth + 1));
  }
  Schema fields;
  for (const auto& [name, member] : members) {
    if (!is_printable_name(name)) return kVariantType;
    fields.push_back(member.seen_->field(name, objects, depth + 1));
    fields.back().nullable = true;
  }
  return fields.empty() ? kVariantType : row_type(std::move(fields));
}

Field TypeEvidence::Seen::field(const std::string& name, size_t parents, int depth) const {
  return {name, type(depth), has_null || scalars + objects + arrays < parents};
}

void TypeEvidence::Seen::explain(InferredColumn& column, std::vector<std::string>& notes) const {
  if (column.field.type.id != TypeId::Varchar) return;
  const std::string subject = fmt::format("Column \"{}\"", excerpt(column.field.name));
  if (scalars == 0) return notes.push_back(subject + " has no value in the sample, so it is text.");
  if (may_be_local_numbers && !local_number.empty()) {
    return notes.push_back(fmt::format("{} is left as text. If \"{}\" is a number, {}.", subject,
                                       excerpt(local_number), local_number_hint(local_number, {})));
  }
  if (date_formats.empty()) return;
  const DateGuess& first = date_formats[0];
  if (const DateGuess* other = rival_date_guess(date_formats)) {
    column.ambiguous_date = {first.type, example, std::string(first.pattern),
                             std::string(other->pattern)};
    return;
  }
  column.field.type = {first.type};
  column.date_format = first.pattern;
}

bool is_printable_name(std::string_view name) {
  constexpr size_t kMaxSize = 128;
  // C1 controls, and Unicode's line and paragraph separators.
  const auto has = [name](std::string_view part) {
    return name.find(part) != std::string_view::npos;
  };
  for (size_t i = 0; i < name.size(); ++i) {
    const auto byte = static_cast<uint8_t>(name[i]);
    if (byte < ' ' || byte == 0x7f) return false;
    if (byte == 0xc2 && i + 1 < name.size() && static_cast<uint8_t>(name[i + 1]) < 0xa0)
      return false;
  }
  return !name.empty() && name.size() <= kMaxSize && !has("\u2028") && !has("\u2029") &&
         !has("\ufeff") && !has("${");
}

TypeEvidence::TypeEvidence() : seen_(std::make_unique<Seen>()) {}
TypeEvidence::TypeEvidence(TypeEvidence&&) noexcept = default;
TypeEvidence& TypeEvidence::operator=(TypeEvidence&&) noexcept = default;
TypeEvidence::~TypeEvidence() = default;

void TypeEvidence::add_null() { seen_->has_null = true; }

void TypeEvidence::add_text(std::string_view text) {
  seen_->add_scalar(trim_ascii_space(text), true, true);
}

void TypeEvidence::add_string(std::string_view text) {
  seen_->has_string = true;
  seen_->add_scalar(text, false, true);
}

void TypeEvidence::add_literal(std::string_view text) {
  seen_->has_literal = true;
  seen_->add_scalar(text, true, false);
}

void TypeEvidence::add_object() { ++seen_->objects; }

TypeEvidence& TypeEvidence::member(std::string_view name) {
  Seen& seen = *seen_;
  if (const auto found = seen.member_index.find(name); found != seen.member_index.end()) {
    return *found->second;
  }
  if (seen.members.size() == kMaxInferredFields) {
    if (!seen.surplus) seen.surplus = std::make_unique<TypeEvidence>();
    return *seen.surplus;
  }
  TypeEvidence& member = seen.members.emplace_back(name, TypeEvidence()).second;
  seen.member_index.emplace(name, &member);
  return member;
}

TypeEvidence& TypeEvidence::add_array() {
  if (seen_->arrays++ == 0) seen_->elements = std::make_unique<TypeEvidence>();
  return *seen_->elements;
}

InferredTable TypeEvidence::table() const {
  InferredTable table{.records = seen_->objects};
  for (const auto& [name, member] : seen_->members) {
    table.columns.push_back({member.seen_->field(name, seen_->objects, 0)});
    member.seen_->explain(table.columns.back(), table.notes);
  }
  if (seen_->surplus) {
    table.notes.push_back(fmt::format("Only the first {} fields are columns.", kMaxInferredFields));
  }
  return table;
}

}  // namespace frun
