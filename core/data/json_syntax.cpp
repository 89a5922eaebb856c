#include "core/data/json_syntax.hpp"

#include <simdjson.h>

#include <vector>

#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

size_t json_number_size(std::string_view text) {
  TextScanner scanner(text);
  scanner.accept('-');
  if (!scanner.accept('0') && scanner.digits().empty()) return 0;
  if (scanner.accept('.') && scanner.digits().empty()) return 0;
  if (scanner.accept('e') || scanner.accept('E')) {
    scanner.sign();
    if (scanner.digits().empty()) return 0;
  }
  return text.size() - scanner.rest().size();
}

/// `text` ends with the closing quote.
std::optional<std::string_view> unescape_json(std::string_view text) {
  thread_local simdjson::ondemand::parser parser;
  thread_local std::vector<uint8_t> buffer;
  if (parser.capacity() == 0 && parser.allocate(1) != simdjson::SUCCESS) throw std::bad_alloc();
  const size_t padded_size = text.size() + simdjson::SIMDJSON_PADDING;
  buffer.resize(std::max(buffer.size(), 2 * padded_size));
  std::ranges::copy(text, buffer.begin());
  uint8_t* out = buffer.data() + padded_size;
  std::string_view contents;
  const auto error =
      parser.unescape(simdjson::ondemand::raw_json_string(buffer.data()), out).get(contents);
  return error == simdjson::SUCCESS ? std::optional(contents) : std::nullopt;
}

}  // namespace

size_t json_word_size(std::string_view text) {
  if (const size_t size = json_number_size(text)) return size;
  for (const std::string_view word : {"null", "true", "false", "NaN", "Infinity", "-Infinity"}) {
    if (text.starts_with(word)) return word.size();
  }
  return 0;
}

std::optional<std::string_view> take_json_string(std::string_view& text) {
  ByteCursor cursor(text, 0, kNeedsJsonEscape);
  size_t stop = cursor.next();
  const size_t first_stop = stop;
  for (; stop + 1 < text.size() && text[stop] == '\\'; stop = cursor.next()) cursor.seek(stop + 2);
  if (stop == text.size() || text[stop] != '"' || !simdjson::validate_utf8(text.data(), stop)) {
    return std::nullopt;
  }
  const std::string_view taken = text.substr(0, stop + 1);
  text.remove_prefix(taken.size());
  return stop == first_stop ? taken.substr(0, stop) : unescape_json(taken);
}

char* write_json_escape(char* out, char c) {
  constexpr std::string_view kShortEscapes = "\"\\\b\f\n\r\t";
  const size_t index = kShortEscapes.find(c);
  *out++ = '\\';
  if (index == std::string_view::npos) return write_hex(std::copy_n("u00", 3, out), {&c, 1});
  *out++ = "\"\\bfnrt"[index];
  return out;
}

char* write_json_bytes(char* out, std::string_view bytes) {
  *out++ = '[';
  for (const char byte : bytes) {
    out = write_integer(out, static_cast<uint8_t>(byte));
    *out++ = ',';
  }
  if (!bytes.empty()) --out;
  *out++ = ']';
  return out;
}

}  // namespace frun
