#pragma once

#include <map>
#include <string>
#include <tuple>

namespace frun {

/// A registered format with its options. The value of a list or a map is JSON.
struct FormatChoice {
  std::string name;
  std::map<std::string, std::string> options;

  auto operator<=>(const FormatChoice&) const = default;
  static auto fields(auto& self) { return std::tie(self.name, self.options); }
};

}  // namespace frun
