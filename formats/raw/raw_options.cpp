#include "formats/raw/raw_options.hpp"

#include <fmt/core.h>

#include "core/data/column_matcher.hpp"

namespace frun {

std::optional<size_t> RawOptions::find_column(const Schema& schema) const {
  if (column_name) return ColumnMatcher(schema).find(*column_name);
  return schema.size() == 1 ? std::optional<size_t>(0) : std::nullopt;
}

std::string RawOptions::check_column(const Schema& schema) const {
  const std::optional<size_t> column = find_column(schema);
  if (!column) {
    if (column_name)
      return fmt::format("`column_name` is \"{}\", but there is no such column", *column_name);
    return fmt::format(
        "the raw format takes one column, but there are {}; choose it with `column_name`",
        schema.size());
  }
  const Field& field = schema[*column];
  if (field.type.is_text() || field.type.is_binary()) return {};
  return fmt::format("the raw format needs a VARCHAR or VARBINARY column, but \"{}\" is {}",
                     field.name, field.type.to_string());
}

ConnectorSpec<RawOptions> raw_spec(std::string summary, std::string mode_description) {
  ConnectorSpec<RawOptions> spec("raw", std::move(summary));
  spec.choice("mode", &RawOptions::lines, std::move(mode_description),
              {{"blob", false}, {"lines", true}})
      .optional("column_name", &RawOptions::column_name,
                "The VARCHAR or VARBINARY column that holds the bytes, where there are several.")
      .example("One row a line", R"({"mode": "lines"})");
  return spec;
}

}  // namespace frun
