#pragma once

#include "core/connector/warning.hpp"
#include "core/spec/secrets.hpp"

namespace frun {

/// Writes a line to standard error.
void inform(const std::string& text);

/// Writes "warning: `text`" to standard error, without the secrets. Any thread may call it.
void warn(std::string_view text, const Secrets& secrets);

/// Warns under the name of `connector`. `secrets` must outlive the result.
Warn warnings_of(std::string connector, const Secrets& secrets);

}  // namespace frun
