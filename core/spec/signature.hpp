#pragma once

#include <string>

#include "core/connector/registry.hpp"

namespace frun {

/// Text that is equal for two formats or generators that make the same of the same input: the name,
/// and a hash of the options. Their order does not count, nor do those that any of `declarations`
/// has as `tuning`.
std::string component_signature(const Component& component,
                                std::span<const OptionSet* const> declarations);

template <class Product>
std::string component_signature(const Component& component, const Catalog<Product>& catalog) {
  std::vector<const OptionSet*> declarations;
  if (const auto* entry = catalog.find(component.name.text)) {
    declarations = entry->nested;
    declarations.push_back(&entry->options);
  }
  return component_signature(component, declarations);
}

}  // namespace frun
