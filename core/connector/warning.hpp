#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace frun {

/// Tells the user of trouble that does not end the run.
using Warn = std::function<void(std::string_view)>;

}  // namespace frun
