#include "core/spec/secrets.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>

namespace frun {

void Secrets::add(const std::string& value) {
  // Hiding a shorter one would garble messages, and so give it away.
  constexpr size_t kShortestSecret = 4;
  if (value.size() >= kShortestSecret && std::ranges::count(values_, value) == 0) {
    values_.push_back(value);
  }
}

std::string Secrets::redact(std::string message) const {
  std::vector<std::pair<absl::string_view, absl::string_view>> replacements;
  replacements.reserve(values_.size());
  for (const std::string& value : values_) replacements.emplace_back(value, "***");
  absl::StrReplaceAll(replacements, &message);
  return message;
}

}  // namespace frun
