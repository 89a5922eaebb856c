#include "formats/json/json_scanner.hpp"

#include <algorithm>

#include "core/data/byte_scan.hpp"

namespace frun {
namespace {

/// The last byte before `at` that is not space, or 0.
char json_byte_before(std::string_view text, size_t at) {
  while (at > 0 && is_json_space(text[at - 1])) --at;
  return at > 0 ? text[at - 1] : '\0';
}

}  // namespace

size_t last_sure_json_start(std::string_view text, size_t from) {
  for (size_t end = text.size(); end > from;) {
    const void* found = memrchr(text.data() + from, '\n', end - from);
    if (found == nullptr) break;
    end = static_cast<const char*>(found) - text.data();
    if (text.substr(end + 1).starts_with('{') && json_byte_before(text, end) == '}') return end + 1;
  }
  return 0;
}

std::optional<JsonScanner::Extent> JsonScanner::scan(std::string_view text, bool at_end) {
  Progress& now = progress_;
  if (now.phase == Phase::Start) now.phase = text[0] == '{' ? Phase::Brackets : Phase::StrayValue;

  bool ended = now.phase == Phase::Brackets && scan_brackets(text);
  if (!ended && now.phase == Phase::Brackets && at_end) fail(Fault::CutOff, text.size());
  if (now.phase == Phase::StrayValue) ended = scan_stray_value(text);
  if (now.phase == Phase::RestOfLine) ended = scan_rest_of_line(text);
  if (now.phase == Phase::NextRecord) ended = scan_to_next_record(text);
  if (!ended && !at_end) return std::nullopt;

  Extent extent{now.at, now.fault};
  const auto trails = [&](char c) {
    return is_json_space(c) || (extent.fault == Fault::NotAnObject && (c == ',' || c == ']'));
  };
  while (extent.size > 1 && trails(text[extent.size - 1])) --extent.size;
  // Depth that was reached in later records is not this one's.
  if (extent.fault == Fault::TooDeep && now.fault_at >= extent.size) extent.fault = Fault::CutOff;
  now = {};
  return extent;
}

bool JsonScanner::scan_brackets(std::string_view text) {
  Progress& now = progress_;
  ByteCursor cursor(text, now.at, [](auto bytes) {
    const auto folded = bytes | 0x20;  // Makes square brackets curly.
    return (bytes == '"') | (bytes == '\\') | (bytes == '\n') | (folded == '{') | (folded == '}');
  });
  for (size_t at = cursor.next(); at != text.size(); at = cursor.next()) {
    const char c = text[at];
    if (c == '"') {
      now.in_string ^= at != now.escaped_at;
    } else if (c == '\n') {
      if (now.in_string || single_line_) return fail(Fault::CutOff, at);
      now.first_line_end = std::min(now.first_line_end, at);
    } else if (now.in_string) {
      if (c == '\\' && at != now.escaped_at) now.escaped_at = at + 1;
    } else if (c != '\\') {
      if (const Fault fault = take_bracket(text, at); fault != Fault::None) return fail(fault, at);
      if (now.depth != 0) continue;
      now.at = at + 1;
      return true;
    }
  }
  now.at = text.size();
  return false;
}

JsonScanner::Fault JsonScanner::take_bracket(std::string_view text, size_t at) {
  Progress& now = progress_;
  const char c = text[at];
  if (c == '}' || c == ']') {
    return now.is_array[--now.depth] == (c == ']') ? Fault::None : Fault::CutOff;
  }
  if (now.depth != 0) {
    const char before = json_byte_before(text, at);
    const bool expects_value =
        now.is_array[now.depth - 1] ? before == '[' || before == ',' : before == ':';
    if (!expects_value) return Fault::CutOff;
  }
  if (now.depth == kMaxJsonDepth) return Fault::TooDeep;
  now.is_array[now.depth++] = c == '[';
  return Fault::None;
}

bool JsonScanner::fail(Fault fault, size_t at) {
  Progress& now = progress_;
  now.fault = fault;
  now.fault_at = at;
  now.phase = now.first_line_end == kNone ? Phase::RestOfLine : Phase::NextRecord;
  now.at = std::min(at, now.first_line_end);
  return false;
}

bool JsonScanner::scan_stray_value(std::string_view text) {
  Progress& now = progress_;
  now.fault = Fault::NotAnObject;
  now.at = std::min(text.find_first_of("\n{}:", now.at), text.size());
  if (now.at == text.size()) return false;
  // In an array, such as `[null, {...}]`, the next element is a record again.
  if (text[now.at] == '{' && json_byte_before(text, now.at) == ',') return true;
  now.phase = Phase::RestOfLine;
  return false;
}

bool JsonScanner::scan_rest_of_line(std::string_view text) {
  progress_.at = std::min(text.find('\n', progress_.at), text.size());
  return progress_.at != text.size();
}

bool JsonScanner::scan_to_next_record(std::string_view text) {
  Progress& now = progress_;
  for (; now.at < text.size(); ++now.at) {
    const char c = text[now.at];
    if (c == '\n') {
      now.indent = 0;
    } else if (now.indent != kNone && is_json_space(c)) {
      ++now.indent;
    } else if (now.indent != kNone) {
      if (starts_record(text, now.at)) return true;
      if (c != '}' && c != ']') now.inner_indent = std::min(now.inner_indent, now.indent);
      now.indent = kNone;
    }
  }
  return false;
}

/// An object that is indented like the broken record's own lines is a part of it.
bool JsonScanner::starts_record(std::string_view text, size_t at) const {
  if (text[at] != '{' && text[at] != '[') return false;
  const char before = json_byte_before(text, at);
  if (progress_.indent == 0 || before == '}') return true;
  return progress_.inner_indent == kNone ? before != '['
                                         : progress_.indent < progress_.inner_indent;
}

}  // namespace frun
