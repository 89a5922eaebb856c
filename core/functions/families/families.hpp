#pragma once

#include "core/functions/registry.hpp"

namespace frun {

void register_comparison_functions(FunctionRegistry& registry);
void register_conditional_functions(FunctionRegistry& registry);
void register_arithmetic_functions(FunctionRegistry& registry);
void register_rounding_functions(FunctionRegistry& registry);
void register_float_functions(FunctionRegistry& registry);
void register_string_functions(FunctionRegistry& registry);
void register_pattern_functions(FunctionRegistry& registry);
void register_binary_functions(FunctionRegistry& registry);
void register_time_arithmetic_functions(FunctionRegistry& registry);
void register_time_unit_functions(FunctionRegistry& registry);
void register_time_text_functions(FunctionRegistry& registry);
void register_period_functions(FunctionRegistry& registry);
void register_tumble_functions(FunctionRegistry& registry);
void register_array_functions(FunctionRegistry& registry);
void register_map_functions(FunctionRegistry& registry);
void register_row_functions(FunctionRegistry& registry);
void register_json_functions(FunctionRegistry& registry);
void register_higher_order_functions(FunctionRegistry& registry);

}  // namespace frun
