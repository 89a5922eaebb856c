#include "formats/json/json_record.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>

#include "core/connector/text_input.hpp"
#include "core/data/json_syntax.hpp"

namespace frun {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(kChunkPadding >= simdjson::SIMDJSON_PADDING);

std::optional<ChangeKind> change_named(std::string_view key) {
  if (key == "insert") return ChangeKind::Insert;
  if (key == "delete") return ChangeKind::Delete;
  if (key == "update") return ChangeKind::Update;
  return std::nullopt;
}

std::string_view without_trailing_json_space(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::string_view json_error_cause(simdjson::error_code error) {
  switch (error) {
    case simdjson::STRING_ERROR: return "a string has a bad escape";
    case simdjson::UNESCAPED_CHARS: return "a string has an unescaped control character";
    case simdjson::NUMBER_ERROR: return "a value is not a string, a number, true, false or null";
    default: return "a quote, a colon or a comma is missing or surplus";
  }
}

}  // namespace

class JsonParser::Implementation {
 public:
  Implementation(const ColumnMatcher& columns, JsonFields& fields, std::optional<JsonForm> expected)
      : columns_(columns), fields_(fields), expected_(expected) {}

  const JsonRecord& parse(std::string_view text) {
    record_.form.reset();
    record_.fault.clear();
    record_.row.clear();
    outer_.clear();
    last_read_ = text.data();
    const simdjson::error_code error = read_document(text);
    if (error == simdjson::SUCCESS) {
      classify(text);
    } else if (error == simdjson::UTF8_ERROR) {
      record_.fault = kInvalidUtf8Reason;
    } else {
      const size_t valid = last_read_ - text.data();
      record_.fault = fmt::format("malformed JSON: {}", json_error_cause(error));
      if (valid != 0) record_.fault += ", near " + excerpt(text.substr(valid));
    }
    return record_;
  }

 private:
  using Members = std::vector<JsonRecord::Member>;

  void reserve(size_t size) {
    constexpr size_t kMinCapacity = 1024;
    const size_t capacity = std::bit_ceil(std::max(size, kMinCapacity));
    if (parser_.allocate(capacity) != simdjson::SUCCESS) throw std::bad_alloc();
  }

  simdjson::error_code read_document(std::string_view text) {
    if (text.size() > parser_.capacity()) reserve(text.size());
    SIMDJSON_TRY(
        parser_.iterate(text.data(), text.size(), text.size() + kChunkPadding).get(document_));
    ondemand::object object;
    SIMDJSON_TRY(document_.get_object().get(object));
    return read_object(object, &outer_);
  }

  /// Lists the members in `members`, unless that is null.
  simdjson::error_code read_object(ondemand::object object, Members* members) {
    for (auto field : object) {
      std::string_view key;
      ondemand::value value;
      SIMDJSON_TRY(field.unescaped_key().get(key));
      SIMDJSON_TRY(field.value().get(value));
      const char* start = value.raw_json_token().data();
      const bool may_be_row = members == &outer_ && change_named(key);
      SIMDJSON_TRY(read_value(value, may_be_row ? &record_.row : nullptr));
      if (members == nullptr) continue;
      members->push_back({key, without_trailing_json_space({start, last_read_})});
    }
    return simdjson::SUCCESS;
  }

  /// simdjson checks only what it is asked for, and has no type for numbers of any length. Leaves
  /// `last_read_` at what follows the value.
  simdjson::error_code read_value(ondemand::value value, Members* members) {
    const std::string_view token = value.raw_json_token();
    last_read_ = token.data();
    if (token.starts_with('{')) {
      ondemand::object object;
      SIMDJSON_TRY(value.get_object().get(object));
      SIMDJSON_TRY(read_object(object, members));
      return document_.current_location().get(last_read_);
    }
    if (token.starts_with('[')) {
      SIMDJSON_TRY(read_array(value));
      return document_.current_location().get(last_read_);
    }
    if (token.starts_with('"')) {
      SIMDJSON_TRY(value.get_string().error());
    } else if (json_word_size(token) != without_trailing_json_space(token).size()) {
      return simdjson::NUMBER_ERROR;
    }
    last_read_ += token.size();
    return simdjson::SUCCESS;
  }

  simdjson::error_code read_array(ondemand::value value) {
    ondemand::array array;
    SIMDJSON_TRY(value.get_array().get(array));
    for (auto result : array) {
      ondemand::value element;
      SIMDJSON_TRY(result.get(element));
      SIMDJSON_TRY(read_value(element, nullptr));
    }
    return simdjson::SUCCESS;
  }

  /// A column may be called "insert". Only one that holds an object can look like an envelope.
  void classify(std::string_view text) {
    size_t changes = 0;
    bool has_change_key = false;
    const JsonRecord::Member* foreign = nullptr;
    for (const JsonRecord::Member& member : outer_) {
      const std::optional<ChangeKind> kind = change_named(member.key);
      has_change_key |= kind.has_value();
      if (kind && member.value.starts_with('{') &&
          (expected_ != JsonForm::Plain || !columns_.find(member.key))) {
        ++changes;
        record_.kind = *kind;
        record_.row_text = member.value;
      } else if (kind ? member.value != "null" : member.key != "table") {
        foreign = &member;
      }
    }
    if (changes == 1 && foreign == nullptr) {
      match_columns(record_.row);
      record_.form = JsonForm::Envelope;
      record_.is_regular &= outer_.size() == 1;
    } else if (match_columns(outer_)) {
      record_.form = JsonForm::Plain;
      record_.kind = ChangeKind::Insert;
      record_.row_text = text;
      record_.is_regular &= !has_change_key;
      record_.row.swap(outer_);
    } else if (changes > 1) {
      record_.fault = "a change has only one of \"insert\", \"delete\" and \"update\"";
    } else if (changes == 1) {
      record_.fault = fmt::format("a change has no key \"{}\"", excerpt(foreign->key));
    } else if (has_key("payload") || (has_key("op") && (has_key("before") || has_key("after")))) {
      record_.fault =
          "the record has none of the table's columns; for Debezium's events, set "
          "`update_format` to \"debezium\"";
    }
  }

  bool has_key(std::string_view key) const {
    return std::ranges::count(outer_, key, &JsonRecord::Member::key) != 0;
  }

  bool match_columns(Members& members) {
    const Mapping& mapping = fields_.mapping();
    bool matched = !mapping.whole_record_columns().empty();
    record_.is_regular = !matched && !fields_.has_positions();
    for (size_t position = 0; position < members.size(); ++position) {
      JsonRecord::Member& member = members[position];
      if (mapping.matches_by_name()) {
        member.column = columns_.find(member.key);
      } else if (const Routes& routes = fields_.routes(member.key, position);
                 routes.size() == 1 && routes[0].rest.empty()) {
        member.column = routes[0].column;
      } else if (!routes.empty()) {
        member.routes = &routes;
        record_.is_regular = false;
      }
      matched |= member.column || member.routes != nullptr;
    }
    return matched;
  }

  const ColumnMatcher& columns_;
  JsonFields& fields_;
  std::optional<JsonForm> expected_;
  ondemand::parser parser_;
  ondemand::document document_;
  const char* last_read_ = nullptr;
  Members outer_;
  JsonRecord record_;
};

JsonParser::JsonParser(const ColumnMatcher& columns, JsonFields& fields,
                       std::optional<JsonForm> expected)
    : implementation_(std::make_unique<Implementation>(columns, fields, expected)) {}

JsonParser::~JsonParser() = default;

const JsonRecord& JsonParser::parse(std::string_view text) { return implementation_->parse(text); }

}  // namespace frun
