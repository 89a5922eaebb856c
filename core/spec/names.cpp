#include "core/spec/names.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "core/sql/diagnostic.hpp"

namespace frun {

void NameIndex::add(const std::string& name) {
  positions_.emplace(name, names_.size());
  names_.push_back(name);
}

std::optional<size_t> NameIndex::find(const std::string& name) const {
  auto found = positions_.find(name);
  if (found == positions_.end()) {
    const bool quoted = name.size() > 2 && name.front() == '"' && name.back() == '"';
    found = positions_.find(quoted ? name.substr(1, name.size() - 2) : absl::AsciiStrToLower(name));
  }
  return found == positions_.end() ? std::nullopt : std::optional(found->second);
}

std::string NameIndex::hint(const std::string& name) const {
  constexpr size_t kListed = 8;
  std::string text = did_you_mean(name, names_);
  if (!text.empty()) return text;
  for (size_t i = 0; i < names_.size() && i < kListed; ++i) {
    text += (i == 0 ? "known: " : ", ") + names_[i];
  }
  return names_.size() > kListed ? text + ", ..." : text;
}

size_t RelationNames::table(const std::string& name, const Span& span) const {
  if (const auto found = tables_.find(name)) return *found;
  if (views_.find(name)) {
    throw DiagnosticError(span, fmt::format("\"{}\" is a view, not a table", name),
                          "only tables take input");
  }
  throw DiagnosticError(span, fmt::format("there is no table \"{}\"", name), tables_.hint(name));
}

size_t RelationNames::view(const std::string& name, const Span& span) const {
  if (const auto found = views_.find(name)) return *found;
  if (tables_.find(name)) {
    throw DiagnosticError(span, fmt::format("\"{}\" is a table, not a view", name),
                          fmt::format("add CREATE VIEW ... AS SELECT * FROM {}", name));
  }
  throw DiagnosticError(span, fmt::format("there is no view \"{}\"", name), views_.hint(name));
}

}  // namespace frun
