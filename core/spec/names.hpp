#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/plan/program.hpp"

namespace frun {

/// Finds SQL's tables, views, columns or indexes by the name that a spec gives: as it is, else in
/// lower case. A name in double quotes must match exactly.
class NameIndex {
 public:
  template <class Named>
  explicit NameIndex(const std::vector<Named>& items) {
    for (const Named& item : items) add(item.name);
  }

  std::optional<size_t> find(const std::string& name) const;
  /// For a name that was not found: the nearest, or else the first few.
  std::string hint(const std::string& name) const;

 private:
  void add(const std::string& name);

  std::vector<std::string> names_;
  std::unordered_map<std::string, size_t> positions_;
};

/// A program's tables and views. Each look-up throws a DiagnosticError for an unknown name.
class RelationNames {
 public:
  explicit RelationNames(const Program& program) : tables_(program.tables), views_(program.views) {}

  size_t table(const std::string& name, const Span& span) const;
  size_t view(const std::string& name, const Span& span) const;

 private:
  NameIndex tables_;
  NameIndex views_;
};

}  // namespace frun
