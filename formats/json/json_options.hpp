#pragma once

#include <optional>
#include <string>

#include "core/connector/options.hpp"
#include "formats/json/json_flavor.hpp"
#include "formats/json/json_record.hpp"

namespace frun {

/// The options of both directions.
struct JsonOptions {
  std::optional<JsonForm> update_format;
  bool array = false;
  const JsonFlavor* json_flavor = nullptr;
};

template <class Options>
ConnectorSpec<Options> json_spec(std::string summary, bool is_output,
                                 std::string array_description) {
  std::vector<std::pair<const char*, std::optional<JsonForm>>> forms{
      {"insert_delete", JsonForm::Envelope},
      {"raw", JsonForm::Plain},
      {"debezium", JsonForm::Debezium},
      {"weighted", JsonForm::Weighted}};
  if (is_output) forms.emplace_back("snowflake", JsonForm::Snowflake);
  ConnectorSpec<Options> spec("json", std::move(summary));
  spec.choice("update_format", &JsonOptions::update_format,
              is_output ? "How a record tells of a change. Unset, `insert_delete`."
                        : "How a record tells of a change. Unset, the first record chooses "
                          "`insert_delete` or `raw`.",
              std::move(forms))
      .optional("array", &JsonOptions::array, std::move(array_description))
      .choice("json_flavor", &JsonOptions::json_flavor,
              is_output ? "How values are spelled. Unset, as `update_format` needs."
                        : "How values are spelled. Unset, `default`.",
              json_flavors());
  return spec;
}

}  // namespace frun
