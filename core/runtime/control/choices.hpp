#pragma once

#include "core/connector/registry.hpp"
#include "core/plan/relation.hpp"
#include "core/runtime/control/requests.hpp"
#include "core/spec/names.hpp"

namespace frun {

/// Finds what a request names. Each look-up throws a Refusal. Threads: any.
class Choices {
 public:
  /// The arguments must outlive this.
  Choices(const Program& program, const std::filesystem::path& folder,
          const ConnectorRegistry& registry);

  /// Not the table behind ERROR_VIEW.
  size_t table(const std::string& name) const;
  RelationId relation(const std::string& name) const;

  // A request must not make the process reach further than its spec does. So options may name no
  // schema registry, and only schema files within the spec's folder.

  std::unique_ptr<InputFormat> input_format(const FormatChoice& choice) const;
  std::unique_ptr<OutputFormat> output_format(const FormatChoice& choice) const;

 private:
  template <class Format>
  std::unique_ptr<Format> make_format(const Catalog<Format>& catalog,
                                      const FormatChoice& choice) const;

  const Program& program_;
  const std::filesystem::path& folder_;
  const ConnectorRegistry& registry_;
  NameIndex tables_;
  NameIndex views_;
};

}  // namespace frun
