#include "formats/json/json_values.hpp"

#include "formats/json/json_scanner.hpp"

namespace frun {

JsonValueReader::JsonValueReader(RecordWriter& writer, std::optional<JsonForm> form,
                                 bool single_line)
    : writer_(writer),
      max_nesting_(kMaxJsonDepth - (form == JsonForm::Envelope ? 2 : 1)),
      single_line_(single_line) {}

void JsonValueReader::use_flavors(const std::vector<JsonFlavor>& flavors) {
  spellings_.clear();
  for (size_t column = 0; column < flavors.size(); ++column) {
    const auto stand_in = json_input_type(writer_.slot(column).field().type, flavors[column]);
    if (!stand_in) continue;
    spellings_.resize(flavors.size());
    spellings_[column] = {flavors[column], *stand_in};
  }
}

std::string JsonValueReader::flavor_problem(const Slot& slot) const {
  if (spelling_of(slot) == nullptr) return {};
  return respeller_failed_ ? respeller_.problem() : writer_.json().error(slot.field().name);
}

const char* JsonValueReader::read_any(Slot& slot, const char* at, const char* end) {
  if (const Spelling* spelling = spelling_of(slot)) return read_spelled(slot, *spelling, at, end);
  if (slot.kind() == Slot::Kind::Binary || slot.kind() == Slot::Kind::Nested) {
    return *at == 'n' && slot.field().nullable ? read_word(slot, at, end)
                                               : read_nested(slot, at, end);
  }
  if (*at == '"') return read_string(slot, at, end);
  if (*at != '[' && *at != '{') return read_word(slot, at, end);
  return slot.kind() == Slot::Kind::Skipped ? read_nested(slot, at, end) : nullptr;
}

const char* JsonValueReader::read_string(Slot& slot, const char* at, const char* end) {
  if (const char* stop = find_string_stop(at + 1, end); stop < end && *stop == '"') {
    return writer_.set_text(slot, {at + 1, stop}) ? stop + 1 : nullptr;
  }
  std::string_view rest(at + 1, end);
  const std::optional<std::string_view> text = take_json_string(rest);
  if (!text) return nullptr;
  const bool in_chunk = text->data() == at + 1;
  const bool fits = in_chunk ? writer_.set_text(slot, *text) : writer_.copy_text(slot, *text);
  return fits ? rest.data() : nullptr;
}

const char* JsonValueReader::read_word(Slot& slot, const char* at, const char* end) {
  const std::string_view word(at, json_word_size({at, end}));
  if (word.empty()) return nullptr;
  if (word == "null") {
    // Where NULL is forbidden, a VARIANT takes JSON's null.
    const bool is_value = slot.kind() == Slot::Kind::Skipped && &slot != &writer_.ignored_slot() &&
                          slot.field().type.id == TypeId::Variant && !slot.field().nullable;
    if (!is_value) writer_.set_null(slot);
  } else if (slot.kind() != Slot::Kind::Skipped) {
    const DataType& type = slot.field().type;
    const bool takes_word = type.is_numeric() || type.id == TypeId::Boolean || type.is_text() ||
                            (is_date_or_time(type) && slot.times().reads_numbers());
    if (!takes_word || !writer_.set_literal(slot, word)) return nullptr;
  }
  return at + word.size();
}

const char* JsonValueReader::read_nested(Slot& slot, const char* at, const char* end) {
  if (is_json_space(*at)) return nullptr;
  std::string_view rest(at, end);
  if (slot.kind() == Slot::Kind::Skipped) {
    if (!writer_.json().skip(rest, max_nesting_)) return nullptr;
  } else {
    const std::optional<Item> item = writer_.json(slot).take(slot.field().type, rest, max_nesting_);
    if (!item) return nullptr;
    writer_.set_item(slot, *item);
  }
  return within_line(at, rest.data());
}

const char* JsonValueReader::read_spelled(Slot& slot, const Spelling& spelling, const char* at,
                                          const char* end) {
  if (is_json_space(*at)) return nullptr;
  std::string_view rest(at, end);
  std::optional<Item> item = writer_.json(slot).take(spelling.stand_in, rest, max_nesting_);
  respeller_failed_ = item.has_value();
  if (item) item = respeller_.read(slot.field().type, spelling.flavor, slot.times(), *item);
  if (!item) return nullptr;
  writer_.set_item(slot, *item);
  return within_line(at, rest.data());
}

const char* JsonValueReader::within_line(const char* at, const char* stop) const {
  return single_line_ && std::memchr(at, '\n', stop - at) != nullptr ? nullptr : stop;
}

}  // namespace frun
