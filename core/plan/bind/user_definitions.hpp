#pragma once

#include "core/functions/native/libraries.hpp"
#include "core/plan/bind/catalog.hpp"

// CREATE TYPE and CREATE FUNCTION. A faulty definition still takes its name, so that its uses add
// no faults of their own. `definitions` are those that `context` reads.

namespace frun::binder {

/// A record type is also a function, its constructor.
void define_type(const Context& context, const ast::Name& name, const ast::CreateType& definition,
                 Definitions& definitions);

void define_function(const Context& context, const ast::Name& name,
                     const ast::CreateFunction& definition, const NativeLibraries& libraries,
                     Definitions& definitions);

}  // namespace frun::binder
