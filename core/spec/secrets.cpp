#include "core/spec/secrets.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <functional>

#include "core/connector/redaction.hpp"

namespace frun {

void Secrets::add(const std::string& value) {
  // Hiding a shorter one would garble messages, and so give it away.
  constexpr size_t kShortestSecret = 4;
  if (value.size() < kShortestSecret || std::ranges::count(values_, value) > 0) return;
  // Longest first, since one may hold another.
  const auto size = [](const std::string& text) { return text.size(); };
  values_.insert(std::ranges::upper_bound(values_, value.size(), std::greater(), size), value);
  // As a SQL literal shows it.
  const std::string quoted = absl::StrReplaceAll(value, {{"'", "''"}});
  if (quoted != value)
    values_.insert(std::ranges::upper_bound(values_, quoted.size(), std::greater(), size), quoted);
}

std::string Secrets::redact(std::string message) const {
  return redact_secrets(std::move(message), values_);
}

}  // namespace frun
