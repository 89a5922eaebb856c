#pragma once

#include <span>

#include "core/connector/options.hpp"
#include "core/plan/binder.hpp"

// An input's `key` acts as its table's PRIMARY KEY. That changes the types of views and what tests
// do, so it is read before the connectors are, and without them.

namespace frun {

/// Drops from a list of connectors all that `assign_input_keys` does not read.
void keep_only_keys(ConfigNode& connectors);

/// Gives each keyless table the `key` of its inputs, and returns those keys. `listed` are the
/// spec's `connectors`, and `with_clauses` has those of each table. Reports only faults of `key`.
TableKeys assign_input_keys(Program& program, std::span<const ConfigNode> listed,
                            std::span<const std::vector<ConfigNode>> with_clauses,
                            const OptionContext& context);

/// Such as "(a, b)".
std::string describe_key(const Table& table);

}  // namespace frun
