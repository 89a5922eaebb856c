#pragma once

#include "core/plan/bind/from.hpp"

namespace frun::binder {

Input bind_join(const Context& context, const ast::Join& join);

}  // namespace frun::binder
