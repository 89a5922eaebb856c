#pragma once

#include "cli/manual/usage.hpp"

namespace frun {

/// feldera-run(1), in roff with the man macros.
std::string manual_page(const Usage& usage, std::string_view version);

}  // namespace frun
