#pragma once

#include "core/plan/bind/catalog.hpp"

namespace frun::binder {

/// Fills in the schema, defaults and primary key of `table`, unless it throws. A key that it has
/// already stands for a declared one.
void bind_columns(const Context& context, const ast::CreateTable& definition, Table& table);

ast::Names column_names(const ast::CreateTable& definition);

/// The positions of `columns` among those of `owner`. `place` is such as "the primary key".
std::vector<size_t> find_columns(const ast::Name& owner, const ast::Names& available,
                                 const ast::Names& columns, std::string_view place);

}  // namespace frun::binder
