#pragma once

#include <string>
#include <vector>

#include "core/sql/source_text.hpp"

namespace frun {

/// A place where SQL names a parameter.
struct ParameterUse {
  enum class Form : uint8_t {
    Call,         ///< PARAM('NAME').
    InConnector,  ///< ${NAME} in the property 'connectors'.
    InString,     ///< ${NAME} in any other string, where nothing replaces it.
  };

  std::string name;
  Form form;
  Span span;
};

std::vector<ParameterUse> find_parameter_uses(const SourceText::Ptr& sql);

}  // namespace frun
