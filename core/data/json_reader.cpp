#include "core/data/json_reader.hpp"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>
#include <utility>

#include "core/data/column_matcher.hpp"
#include "core/data/item_text.hpp"
#include "core/data/json_syntax.hpp"
#include "core/data/plain_json.hpp"
#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"
#include "core/data/type_members.hpp"
#include "core/data/variant.hpp"

namespace frun {
namespace {

/// Adds a JSON number: as an integer or a DECIMAL where that is exact, and else as a DOUBLE.
bool add_variant_number(ItemWriter& out, std::string_view number) {
  TextScanner scanner(number);
  const bool negative = scanner.accept('-');
  if (scanner.digits().empty()) return false;
  if (scanner.at_end()) {
    int64_t narrow = 0;
    const bool is_narrow = read_integer(number, narrow);
    if (const auto whole = is_narrow ? std::optional<int128>(narrow) : parse_unsigned(number)) {
      begin_variant(out, negative && *whole != 0 ? VariantKind::BigInt : VariantKind::UBigInt);
      out.add_integer(*whole);
      return true;
    }
  }
  if (const std::optional<Decimal> exact = parse_exact_number(number)) {
    add_variant_decimal(out, *exact);
    return true;
  }
  const double approximate = *parse_double(number);
  begin_variant(out, VariantKind::Double);
  out.add_real(approximate);
  return std::isfinite(approximate);
}

std::string_view expected_json(const DataType& type) {
  if (type.is_text()) return "expected a string";
  if (type.is_binary()) return "expected an array of numbers from 0 to 255";
  if (type.id == TypeId::Array) return "expected an array";
  if (type.id == TypeId::Map) return "expected an object";
  if (type.id == TypeId::Row) return "expected an object, or an array of all its fields";
  return {};
}

}  // namespace

/// Descends along the type. Each function that reads starts at its value's first byte, and adds
/// one item to `out_`. One that fails has set `problem_`, and each caller adds its step to `path_`.
class JsonReader::Parser {
 public:
  /// Skips the value if `type` is null.
  std::optional<Item> take(const DataType* type, std::string_view& text, int max_nesting,
                           size_t padding = 0) {
    end_ = text.data() + text.size();
    readable_end_ = end_ + padding;
    max_nesting_ = max_nesting;
    start_over(text.data());
    skip_space();
    if (type == nullptr) out_.add_null();
    if (!(type == nullptr ? skip() : plain_list(*type) || value(*type, false))) return std::nullopt;
    text = rest();
    return out_.item();
  }

  std::optional<Item> read(const DataType& type, std::string_view text) {
    text =
        std::string_view(padded_.assign(text).append(kPlainJsonReach, '\0')).substr(0, text.size());
    const std::optional<Item> item = take(&type, text, kMaxValueNesting, kPlainJsonReach);
    return item && (skip_space(), at_ == end_ || malformed()) ? item : std::nullopt;
  }

  void set_time_parser(TimeParser parser) { time_parser_ = std::move(parser); }

  const std::string& problem() const { return problem_; }
  const std::string& path() const { return path_; }

 private:
  /// After a list that was not plain, so many values are read without a try.
  static constexpr int kPlainListPause = 32;

  /// Where a field of a ROW was written. Empty if it has not come.
  struct Place {
    size_t begin = 0;
    size_t end = 0;
  };

  void start_over(const char* at) {
    at_ = at;
    levels_left_ = max_nesting_;
    out_.clear();
    places_.clear();
    path_.clear();
  }

  // Tokens

  std::string_view rest() const { return {at_, end_}; }
  char peek() const { return at_ < end_ ? *at_ : '\0'; }

  [[gnu::always_inline]] void skip_space() {
    while (at_ < end_ && *at_ <= ' ' && is_json_space(*at_)) ++at_;
  }

  [[gnu::always_inline]] bool accept(char c) {
    if (peek() != c) skip_space();
    if (peek() != c) return false;
    ++at_;
    return true;
  }

  bool take_word(std::string_view& word) {
    word = {at_, json_word_size(rest())};
    at_ += word.size();
    return !word.empty() || malformed();
  }

  bool can_look_ahead() const { return readable_end_ - at_ >= kPlainScalarReach; }

  bool take_key(const ShortJsonKey& key) {
    if (!can_look_ahead() || !key_stands_at(key, at_)) return false;
    at_ += key.size;
    return true;
  }

  /// `contents` last until the next string is taken.
  bool take_string(std::string_view& contents) {
    if (const char* quote = can_look_ahead() ? end_of_plain_string(at_) : nullptr) {
      contents = {at_ + 1, quote};
      at_ = quote + 1;
      return true;
    }
    if (peek() != '"') return malformed();
    const char* begin = at_ + 1;
    std::string_view text(begin, end_);
    const std::optional<std::string_view> taken = take_json_string(text);
    if (!taken) return malformed();
    contents = *taken;
    at_ = text.data();
    return true;
  }

  /// Takes all before an entry's value.
  bool take_any_key(std::string_view& name, std::string_view& written) {
    const char* start = at_;
    if (!take_string(name)) return false;
    written = {start + 1, at_ - 1};
    if (!accept(':')) return malformed();
    skip_space();
    return true;
  }

  /// Calls `member` at each member of the array or object that starts here.
  template <class Member>
  bool each_member(char close, Member member) {
    if (levels_left_ == 0) return too_deep();
    --levels_left_;
    ++at_;
    if (!accept(close)) {
      do {
        skip_space();
        if (!member()) return false;
      } while (accept(','));
      if (!accept(close)) return malformed();
    }
    ++levels_left_;
    return true;
  }

  /// Calls `element` with the index of each element.
  template <class Element>
  bool each_element(Element element) {
    size_t count = 0;
    return each_member(']', [&] { return element(count++) || failed_at(count); });
  }

  /// Calls `key` with each key, and then `value` at its value.
  template <class Key, class Value>
  bool each_entry(Key key, Value value) {
    return each_member('}', [&] {
      std::string_view name;
      std::string_view written;
      return take_any_key(name, written) && ((key(name) && value()) || failed_at(written));
    });
  }

  // Values

  bool skip() {
    std::string_view text;
    switch (peek()) {
      case '"': return take_string(text);
      case '[': return each_element([&](size_t) { return skip(); });
      case '{': return each_entry([](std::string_view) { return true; }, [&] { return skip(); });
      default: return take_word(text);
    }
  }

  /// A VARIANT takes `null` for NULL only if `prefers_null`.
  bool value(const DataType& type, bool prefers_null) {
    return plain_scalar(type) || any_value(type, prefers_null);
  }

  // Where these two give false, they have changed nothing.

  bool plain_scalar(const DataType& type) {
    if (!can_look_ahead()) return false;
    const JsonCursor end = read_plain_scalar({at_, out_.reserve(kPlainScalarReach)}, type);
    if (end.at == nullptr) return false;
    at_ = end.at;
    out_.end_at(end.out);
    return true;
  }

  /// For a whole value.
  bool plain_list(const DataType& type) {
    if (!opens_plain_list(peek(), type) || type.members->nesting > max_nesting_) return false;
    if (plain_pause_ != 0) {
      --plain_pause_;
      return false;
    }
    const char* start = at_;
    levels_left_ -= type.members->nesting;
    const auto other = [&](const char* at, const Field& field) {
      at_ = at;
      skip_space();
      return field_value(field) ? at_ : nullptr;
    };
    at_ = PlainJsonLists(out_, readable_end_, other).read(start, type);
    if (at_ != nullptr) return true;
    plain_pause_ = kPlainListPause;
    start_over(start);
    return false;
  }

  bool any_value(const DataType& type, bool prefers_null) {
    const char first = peek();
    if (first == 'n' && (prefers_null || type.id != TypeId::Variant) &&
        rest().starts_with("null")) {
      at_ += 4;
      out_.add_null();
      return true;
    }
    switch (type.id) {
      case TypeId::Variant: return variant();
      case TypeId::Array: return first == '[' ? array(type.element()) : mismatch(type, at_);
      case TypeId::Map: return first == '{' ? map(type) : mismatch(type, at_);
      case TypeId::Row:
        if (first == '{') return row_by_name(type);
        return first == '[' ? row_by_position(type) : mismatch(type, at_);
      case TypeId::Binary:
      case TypeId::Varbinary: return binary(type);
      default: return scalar(type);
    }
  }

  bool time(const DataType& type) {
    const char* start = at_;
    std::string_view text;
    int64_t stored = 0;
    if (!(peek() == '"' ? take_string(text) : take_word(text)) ||
        !time_parser_(type.id, text, stored)) {
      return mismatch(type, start);
    }
    out_.add_integer(stored);
    return true;
  }

  bool scalar(const DataType& type) {
    if (time_parser_ && is_date_or_time(type)) return time(type);
    const char* start = at_;
    std::string_view text;
    const bool may_be_bare = type.is_numeric() || type.id == TypeId::Boolean;
    const bool taken = peek() == '"' ? take_string(text) : may_be_bare && take_word(text);
    return (taken && add_from_text(out_, type, text)) || mismatch(type, start);
  }

  bool binary(const DataType& type) {
    const char* start = at_;
    const int levels = std::exchange(levels_left_, 1);
    scratch_.clear();
    const auto byte = [&] {
      std::string_view word;
      int64_t number = 0;
      if (!take_word(word) || word[0] == '-' || !read_integer(word, number)) return false;
      scratch_ += static_cast<char>(number);
      return number <= UINT8_MAX;
    };
    const bool valid = peek() == '[' && each_member(']', byte);
    levels_left_ = levels;
    if (!valid) return mismatch(type, start);
    out_.add_string(scratch_);
    return true;
  }

  bool array(const DataType& element) {
    out_.begin_list();
    if (!each_element([&](size_t) { return value(element, true); })) return false;
    out_.end_list();
    return true;
  }

  bool map(const DataType& type) {
    const size_t start = out_.begin_list();
    if (!each_entry([&](std::string_view text) { return map_key(type.key(), text); },
                    [&] { return value(type.value(), true); })) {
      return false;
    }
    out_.end_map(start);
    return true;
  }

  bool map_key(const DataType& type, std::string_view text) {
    if (type.id == TypeId::Variant) {
      add_variant_string(out_, text);
      return true;
    }
    if (!type.is_nested() && !type.is_binary()) {
      return add_from_text(out_, type, text) || bad_key(type, text);
    }
    if (!keys_) keys_ = std::make_unique<Parser>();
    const std::string json(text);
    const std::optional<Item> key = keys_->read(type, json);
    if (!key || key->is_null()) return bad_key(type, json);
    out_.add(*key);
    return true;
  }

  bool field_value(const Field& field) {
    const size_t start = out_.size();
    if (!value(field.type, field.nullable)) return false;
    return field.nullable || !out_.item(start).is_null() || lacks(field, "NULL");
  }

  bool row_by_position(const DataType& type) {
    const std::span<const Field> fields = type.fields();
    size_t count = 0;
    out_.begin_list();
    const auto field = [&](size_t index) {
      return ++count > fields.size() ? skip() : field_value(fields[index]);
    };
    if (!each_element(field)) return false;
    out_.end_list();
    return count == fields.size() ||
           fail(fmt::format("the array has {} value{}, but {} has {} field{}", count,
                            count == 1 ? "" : "s", type.to_string(), fields.size(),
                            fields.size() == 1 ? "" : "s"));
  }

  bool row_by_name(const DataType& type) {
    const std::span<const Field> fields = type.members->fields;
    const size_t start = out_.begin_list() + 1;
    const size_t first = places_.size();
    for (size_t i = 0; i < fields.size(); ++i) places_.emplace_back();
    // How many fields have come in their own order, and none other.
    size_t in_order = 0;
    size_t next = 0;
    const auto read = [&] {
      std::optional<size_t> index = next;
      std::string_view written;
      if (next < fields.size() && take_key(type.members->json_keys[next])) {
        written = fields[next].name;
        skip_space();
      } else {
        std::string_view name;
        if (!take_any_key(name, written)) return false;
        index = matcher(type).find(name);
      }
      if (!index) return skip() || failed_at(written);
      if (places_[first + *index].end != 0)
        return fail("the field is given twice") || failed_at(written);
      const size_t begin = out_.size();
      if (!field_value(fields[*index])) return failed_at(written);
      places_[first + *index] = {begin, out_.size()};
      in_order = *index == in_order ? in_order + 1 : fields.size() + 1;
      next = *index + 1;
      return true;
    };
    if (!each_member('}', read)) return false;
    if (in_order != fields.size() && !arrange_fields(fields, start, first)) return false;
    places_.resize(first);
    out_.end_list();
    return true;
  }

  /// Puts the fields written from `start` on in order, with NULL for those that did not come.
  bool arrange_fields(std::span<const Field> fields, size_t start, size_t first_place) {
    scratch_ = out_.bytes().substr(start);
    out_.truncate(start);
    for (size_t i = 0; i < fields.size(); ++i) {
      const auto [begin, end] = places_[first_place + i];
      if (end == 0 && !fields[i].nullable) {
        return lacks(fields[i], "missing") || failed_at(fields[i].name);
      }
      out_.add(end == 0 ? Item()
                        : Item(std::string_view(scratch_).substr(begin - start, end - begin)));
    }
    return true;
  }

  const ColumnMatcher& matcher(const DataType& row) {
    return matchers_.try_emplace(row.members, row.fields()).first->second;
  }

  bool variant() {
    const char* start = at_;
    std::string_view text;
    if (peek() == '[' || peek() == '{') return variant_list();
    if (peek() == '"') {
      if (!take_string(text)) return false;
      add_variant_string(out_, text);
    } else if (!take_word(text)) {
      return false;
    } else if (text[0] == 'n') {
      add_variant_null(out_);
    } else if (text[0] == 't' || text[0] == 'f') {
      begin_variant(out_, VariantKind::Boolean);
      out_.add_boolean(text[0] == 't');
    } else if (!add_variant_number(out_, text)) {
      return mismatch(kVariantType, start);
    }
    return true;
  }

  bool variant_list() {
    const bool is_array = peek() == '[';
    begin_variant(out_, is_array ? VariantKind::Array : VariantKind::Map);
    const size_t start = out_.begin_list();
    const auto key = [&](std::string_view text) { return map_key(kVariantType, text); };
    if (is_array ? !each_element([&](size_t) { return variant(); })
                 : !each_entry(key, [&] { return variant(); })) {
      return false;
    }
    is_array ? out_.end_list() : out_.end_map(start);
    return true;
  }

  // Failures. Each gives false.

  bool fail(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  [[gnu::cold]] bool failed_at(size_t position) {
    path_.insert(0, fmt::format("[{}]", position));
    return false;
  }

  [[gnu::cold]] bool failed_at(std::string_view key) {
    path_.insert(0, "." + excerpt(key));
    return false;
  }

  [[gnu::cold]] bool malformed() {
    return fail(at_ == end_ ? "malformed JSON: the value is cut off"
                            : "malformed JSON near " + excerpt(rest()));
  }

  [[gnu::cold]] bool too_deep() {
    return fail(fmt::format("the value is nested more than {} levels deep", max_nesting_));
  }

  [[gnu::cold]] bool mismatch(const DataType& type, const char* start) {
    at_ = start;
    return skip() && fail(cannot_read(type, {start, at_}, expected_json(type)));
  }

  [[gnu::cold]] bool bad_key(const DataType& type, std::string_view text) {
    return fail(cannot_read(type, fmt::format("the key \"{}\"", text)));
  }

  [[gnu::cold]] bool lacks(const Field& field, std::string_view value) {
    return fail(fmt::format("the field is {} NOT NULL, but its value is {}", field.type.to_string(),
                            value));
  }

  const char* at_ = nullptr;
  const char* end_ = nullptr;
  /// The bytes after `end_` are zero.
  const char* readable_end_ = nullptr;
  std::string padded_;
  int max_nesting_ = 0;
  int levels_left_ = 0;
  int plain_pause_ = 0;
  ItemWriter out_;
  /// Of the rows that are open.
  std::vector<Place> places_;
  std::unordered_map<const TypeMembers*, ColumnMatcher> matchers_;
  /// For keys that hold JSON.
  std::unique_ptr<Parser> keys_;
  TimeParser time_parser_;
  std::string scratch_;
  std::string problem_;
  std::string path_;
};

JsonReader::JsonReader() : parser_(std::make_unique<Parser>()) {}
JsonReader::JsonReader(JsonReader&&) noexcept = default;
JsonReader& JsonReader::operator=(JsonReader&&) noexcept = default;
JsonReader::~JsonReader() = default;

std::optional<Item> JsonReader::read(const DataType& type, std::string_view text) {
  return parser_->read(type, text);
}

std::optional<Item> JsonReader::take(const DataType& type, std::string_view& text,
                                     int max_nesting) {
  return parser_->take(&type, text, max_nesting);
}

bool JsonReader::skip(std::string_view& text, int max_nesting) {
  return parser_->take(nullptr, text, max_nesting).has_value();
}

void JsonReader::set_time_parser(TimeParser parser) { parser_->set_time_parser(std::move(parser)); }

std::string JsonReader::error(std::string_view name) const {
  if (parser_->path().empty()) return parser_->problem();
  return fmt::format("at {}{}, {}", name, excerpt(parser_->path()), parser_->problem());
}

}  // namespace frun
