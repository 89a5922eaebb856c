#include "core/runtime/sql_errors.hpp"

#include <fmt/core.h>

#include <cctype>

namespace frun {
namespace {

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const bool is_space = std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!is_space || !line.ends_with(' ')) line += is_space ? ' ' : c;
  }
  return line;
}

}  // namespace

std::string place_of(const Span& span) {
  const SourceText::Location place = span.source->locate(span.begin);
  return fmt::format("{}:{}:{}", place.file, place.line, place.column);
}

Reject reject_for(const SqlError& error, const Program& program) {
  Reject reject{.reason = std::string(describe(error.fault)), .record = error.row};
  const Span& expression = error.expression;
  if (!expression.source) return reject;
  for (const View& view : program.views) {
    if (view.span.contains(expression)) reject.connector = "view " + view.name;
  }
  reject.position = place_of(expression);
  reject.reason += " in " + on_one_line(expression.text());
  return reject;
}

std::string describe(const SqlError& error, const Program& program, std::string_view owner) {
  constexpr size_t kMaxShownBytes = 2000;
  Reject reject = reject_for(error, program);
  if (reject.connector.empty()) reject.connector = owner;
  if (reject.record.size() > kMaxShownBytes) {
    size_t end = kMaxShownBytes;
    while ((reject.record[end] & 0xc0) == 0x80) --end;
    reject.record.replace(end, std::string::npos, "...");
  }
  return fmt::format("{} ({}): {}, for the row ({})", reject.connector, reject.position,
                     reject.reason, reject.record);
}

}  // namespace frun
