#pragma once

#include <optional>
#include <string>

#include "core/connector/options.hpp"
#include "core/data/types.hpp"

namespace frun {

/// The options of both directions.
struct RawOptions {
  bool lines = false;
  std::optional<std::string> column_name;
  /// Only for reading.
  std::optional<std::string> encoding;

  /// The column that holds the bytes.
  std::optional<size_t> find_column(const Schema& schema) const;
  /// Why there is no such column that can hold them, or nothing.
  std::string check_column(const Schema& schema) const;
};

ConnectorSpec<RawOptions> raw_spec(std::string summary, std::string mode_description);

}  // namespace frun
