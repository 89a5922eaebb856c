#include "formats/json/json_values.hpp"

#include "formats/json/json_scanner.hpp"

namespace frun {

const char* JsonValueReader::read_any(Slot& slot, const char* at, const char* end) {
  if (*at == '"') return slot.kind() == Slot::Kind::Binary ? nullptr : read_string(slot, at, end);
  if (*at != '[' && *at != '{') return read_word(slot, at, end);
  if (slot.kind() == Slot::Kind::Binary) return read_bytes(slot, at, end);
  return slot.kind() == Slot::Kind::Skipped ? skip_nested(at, end, 0) : nullptr;
}

const char* JsonValueReader::read_string(Slot& slot, const char* at, const char* end) {
  if (const char* stop = find_string_stop(at + 1, end); stop < end && *stop == '"') {
    return writer_.set_text(slot, {at + 1, stop}) ? stop + 1 : nullptr;
  }
  const std::string_view rest(at + 1, end);
  ByteCursor cursor(rest, 0, [](auto bytes) {
    return (bytes == '"') | (bytes == '\\') | ((bytes >= 0) & (bytes < ' '));
  });
  size_t stop = cursor.next();
  for (; stop + 1 < rest.size() && rest[stop] == '\\'; stop = cursor.next()) cursor.seek(stop + 2);
  if (stop == rest.size() || rest[stop] != '"') return nullptr;

  const std::optional<std::string_view> text = parser_.unescape(rest.substr(0, stop));
  if (!text) return nullptr;
  const bool in_chunk = text->data() == rest.data();
  const bool fits = in_chunk ? writer_.set_text(slot, *text) : writer_.copy_text(slot, *text);
  return fits ? rest.data() + stop + 1 : nullptr;
}

const char* JsonValueReader::read_word(Slot& slot, const char* at, const char* end) {
  const std::string_view word(at, json_word_size({at, end}));
  if (word.empty()) return nullptr;
  if (word == "null") {
    writer_.set_null(slot);
  } else if (slot.kind() != Slot::Kind::Skipped) {
    const DataType& type = slot.field().type;
    if (!type.is_numeric() && type.id != TypeId::Boolean) return nullptr;
    if (!writer_.set_text(slot, word)) return nullptr;
  }
  return at + word.size();
}

const char* JsonValueReader::read_bytes(Slot& slot, const char* at, const char* end) {
  TextScanner scanner({at, end});
  if (!scanner.accept('[')) return nullptr;
  bytes_.clear();
  const auto skip_space = [&] {
    scanner.take_while([&](char c) { return is_json_space(c) && (c != '\n' || !single_line_); });
  };
  for (skip_space(); !scanner.accept(']'); skip_space()) {
    if (!bytes_.empty() && !scanner.accept(',')) return nullptr;
    skip_space();
    const std::optional<int64_t> byte = scanner.accept('0') ? 0 : scanner.number(3);
    if (!byte || *byte > 255) return nullptr;
    bytes_.push_back(static_cast<char>(*byte));
  }
  writer_.copy_bytes(slot, bytes_);
  return scanner.rest().data();
}

const char* JsonValueReader::skip_nested(const char* at, const char* end, size_t depth) {
  // Far enough below the limit that what surrounds the value cannot exceed it.
  if (depth == kMaxJsonDepth / 2) return nullptr;
  const auto accept = [&](char c) {
    while (at < end && *at == ' ') ++at;
    if (at >= end || *at != c) return false;
    for (++at; c != ']' && c != '}' && at < end && *at == ' ';) ++at;
    return true;
  };
  const auto skip_value = [&] {
    if (at >= end) return false;
    const bool nested = *at == '[' || *at == '{';
    at = nested ? skip_nested(at, end, depth + 1) : read(writer_.ignored_slot(), at, end);
    return at != nullptr;
  };
  const bool is_object = *at == '{';
  const char close = is_object ? '}' : ']';
  accept(*at);
  if (accept(close)) return at;
  do {
    if (is_object && !(at < end && *at == '"' && skip_value() && accept(':'))) return nullptr;
    if (!skip_value()) return nullptr;
  } while (accept(','));
  return accept(close) ? at : nullptr;
}

}  // namespace frun
