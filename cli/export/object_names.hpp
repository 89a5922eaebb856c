#pragma once

#include <set>
#include <string>

#include "cli/export/survey.hpp"

// The names that Kubernetes accepts.

namespace frun {

/// A DNS label for a pipeline, with room for a pod's index or a digest after it. A name that loses
/// more than case and punctuation ends in a digest of itself.
std::string object_name(const std::string& pipeline);

/// Eight hexadecimal digits, the same on every machine.
std::string short_digest(std::string_view bytes);

/// A key of a ConfigMap or a Secret, as near to `text` as may be.
std::string data_key(const std::string& text);
/// The same, but none of `taken`, to which it is added.
std::string unique_data_key(const std::string& text, std::set<std::string>& taken);

void check_secret_name(const std::string& name, const Span& span, Diagnostics& faults);

/// Refuses an image, a Secret or a storage class of `deploy` that a cluster would not take.
void check_deployed_names(Survey& survey);

}  // namespace frun
