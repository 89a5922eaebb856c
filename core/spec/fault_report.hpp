#pragma once

#include "core/spec/spec.hpp"

namespace frun {

/// Throws the spec's faults, if it has any: in the order of their places, and without secrets.
void throw_faults(const Spec& spec);

}  // namespace frun
