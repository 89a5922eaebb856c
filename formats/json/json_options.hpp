#pragma once

#include <optional>
#include <string>

#include "core/connector/options.hpp"
#include "formats/json/json_record.hpp"

namespace frun {

/// The options of both directions.
struct JsonOptions {
  enum class Flavor : uint8_t { Default };

  std::optional<JsonForm> update_format;
  bool array = false;
  Flavor json_flavor = Flavor::Default;
};

template <class Options>
ConnectorSpec<Options> json_spec(std::string summary, const std::string& when_form_is_unset,
                                 std::string array_description) {
  ConnectorSpec<Options> spec("json", std::move(summary));
  spec.choice("update_format", &JsonOptions::update_format,
              "Changes in envelopes such as `{\"insert\": ROW}`, or plain rows. Unset, " +
                  when_form_is_unset,
              {{"insert_delete", JsonForm::Envelope}, {"raw", JsonForm::Plain}})
      .optional("array", &JsonOptions::array, std::move(array_description))
      .choice("json_flavor", &JsonOptions::json_flavor, "How values are spelled.",
              {{"default", JsonOptions::Flavor::Default}});
  return spec;
}

}  // namespace frun
