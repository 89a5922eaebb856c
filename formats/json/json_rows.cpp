#include "formats/json/json_rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/json/json_members.hpp"

namespace frun {

bool JsonRowReader::read_column(std::string_view record, size_t column, std::string_view value) {
  using Kind = RecordWriter::Slot::Kind;
  RecordWriter::Slot& slot = writer_.slot(column);
  if (!writer_.claim(slot)) {
    writer_.reject(record, fmt::format("column \"{}\" is given twice", slot.field().name));
    return false;
  }
  const char* end = value.data() + value.size();
  if (values_.read(slot, value.data(), end) == end || slot.kind() == Kind::Skipped) return true;
  if (const std::string problem = values_.flavor_problem(slot); !problem.empty()) {
    writer_.reject(record, fmt::format("column \"{}\": {}", slot.field().name, problem));
    return false;
  }
  std::string_view hint;
  if (slot.kind() == Kind::Text) hint = "expected a string";
  if (slot.kind() == Kind::Binary) hint = "expected an array of numbers from 0 to 255";
  writer_.reject_value(record, slot, value, hint);
  return false;
}

bool JsonRowReader::read_routes(std::string_view record, const Routes& routes,
                                std::string_view value) {
  return std::ranges::all_of(routes, [&](const Route& route) {
    const std::string_view found = follow(value, route.rest);
    return found.empty() || read_column(record, route.column, found);
  });
}

bool JsonRowReader::read_whole(std::string_view record, std::string_view row) {
  return std::ranges::all_of(fields_.mapping().whole_record_columns(),
                             [&](size_t column) { return read_column(record, column, row); });
}

RowOutcome JsonRowReader::read_row(std::string_view record, std::string_view row,
                                   bool skips_unavailable) {
  const auto is_decoded = [this](const Route& route) {
    return writer_.slot(route.column).kind() != RecordWriter::Slot::Kind::Skipped;
  };
  RowOutcome outcome = RowOutcome::Read;
  for (JsonMembers members(writer_.json(), row); members.next();) {
    const Routes& routes = fields_.routes(members.key(), members.position());
    if (skips_unavailable && is_unavailable_json(members.value()) &&
        std::ranges::any_of(routes, is_decoded)) {
      outcome = RowOutcome::ReadInPart;
    } else if (!read_routes(record, routes, members.value())) {
      return RowOutcome::Rejected;
    }
  }
  return read_whole(record, row) ? outcome : RowOutcome::Rejected;
}

std::string_view JsonRowReader::follow(std::string_view value, std::span<const PathStep> path) {
  for (const PathStep& step : path) {
    if (value == "null") break;
    JsonMembers members(writer_.json(), value);
    if (members.is_object() == step.element.has_value()) return {};
    do {
      if (!members.next()) return {};
    } while (step.element ? members.position() != step.element : members.key() != step.name);
    value = members.value();
  }
  return value;
}

}  // namespace frun
