#include "core/functions/families/families.hpp"

namespace frun {

const FunctionRegistry& builtin_functions() {
  static const FunctionRegistry registry = [] {
    FunctionRegistry all;
    register_comparison_functions(all);
    register_conditional_functions(all);
    register_arithmetic_functions(all);
    register_rounding_functions(all);
    register_float_functions(all);
    register_string_functions(all);
    register_pattern_functions(all);
    register_binary_functions(all);
    register_time_arithmetic_functions(all);
    register_time_unit_functions(all);
    register_time_text_functions(all);
    register_period_functions(all);
    register_tumble_functions(all);
    register_array_functions(all);
    register_map_functions(all);
    register_row_functions(all);
    register_json_functions(all);
    register_higher_order_functions(all);
    return all;
  }();
  return registry;
}

}  // namespace frun
