#pragma once

#include <string_view>
#include <vector>

namespace frun {

/// For each byte of a line of YAML, JSON or SQL, whether it is part of a credential: the value of
/// a key named like one, the user and password of a URL, or a bearer token.
std::vector<bool> find_credentials(std::string_view line);

/// Such as ${NAME}, with no default. It is no secret, and shows where a value comes from.
bool is_bare_reference(std::string_view value);

}  // namespace frun
