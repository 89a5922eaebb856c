#pragma once

#include "cli/export/survey.hpp"

namespace frun {

/// Refuses each credential that an export would show, as it is written in the spec, in its SQL or
/// in a comment, or is given by --set. Keeps them out of the faults' own text.
void refuse_literal_credentials(Survey& survey);

/// Whether an option, a header or a variable of this name holds a credential.
bool names_credential(const std::string& name);

bool holds_private_key(const std::string& text);

}  // namespace frun
