#pragma once

#include <map>
#include <string>

#include "core/functions/native/libraries.hpp"
#include "core/plan/program.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {

/// What PARAM('NAME') reads.
using Parameters = std::map<std::string, std::string, std::less<>>;

/// By table: the columns that stand for a PRIMARY KEY which the SQL does not declare.
using TableKeys = std::map<std::string, std::vector<size_t>>;

/// Parses and binds a SQL program, and appends every fault to `diagnostics`. A faulty table or
/// view whose name is known stays in the result with an empty schema and no nodes, so that
/// whatever refers to it adds no faults of its own. Only a program without faults can be planned.
Program bind_program(const SourceText::Ptr& sql, const Parameters& parameters,
                     Diagnostics& diagnostics, const NativeLibraries& libraries = {},
                     const TableKeys& keys = {});

}  // namespace frun
