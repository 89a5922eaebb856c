// The functions that take a lambda.

#include "core/functions/families/families.hpp"
#include "core/functions/families/json_path.hpp"
#include "core/functions/lambda.hpp"

namespace frun {
namespace {

std::vector<DataType> element_parameter(const DataType& array) { return {array.element()}; }
std::vector<DataType> key_and_value(const DataType& variant) { return {variant, variant}; }
std::vector<DataType> path_and_value(const DataType& variant) { return {kVarcharType, variant}; }

ExprPtr bind_transform(LambdaCall& call) {
  const DataType type = array_type(call.body->type);
  return call.applying(type, false, [](ItemWriter& out, Item array, Lambda& lambda) {
    out.begin_list();
    for (const Item element : ItemReader(array)) out.add(lambda.apply({element}));
    return finish_list(out);
  });
}

ExprPtr bind_array_exists(LambdaCall& call) {
  call.body = as_condition(call.body, "the result of this lambda");
  const auto exists = [](ItemWriter& out, Item array, Lambda& lambda) {
    bool found = false;
    bool unknown = false;
    for (const Item element : ItemReader(array)) {
      const Item holds = lambda.apply({element}, !found);
      found |= holds.boolean();
      unknown |= holds.is_null();
    }
    unknown && !found ? out.add_null() : out.add_boolean(found);
    return out.item();
  };
  return call.applying(kBooleanType, call.body->nullable, exists);
}

/// Copies a VARIANT, with each part kept or dropped by a lambda, or replaced by its result.
///
/// The parts are the members of an object, labelled by key. If `deep`, they are the members and
/// elements at every depth, labelled by path, and only the leaves among them are replaced. A value
/// that cannot have parts is one itself, with a NULL label.
class VariantRewrite {
 public:
  VariantRewrite(bool filters, bool deep) : filters_(filters), deep_(deep) {}

  Item run(ItemWriter& out, Item variant, Lambda& lambda) {
    if (has_parts(variant)) {
      add_parts(out, variant, lambda, true);
      return out.item();
    }
    const Item result = lambda.apply({Item(), variant});
    return !filters_ ? result : (result.boolean() ? variant : Item());
  }

 private:
  bool has_parts(Item variant) const {
    return holds_kind(variant, VariantKind::Map) ||
           (deep_ && holds_kind(variant, VariantKind::Array));
  }

  /// The parts of a part that was dropped are not `wanted`.
  void add_parts(ItemWriter& out, Item variant, Lambda& lambda, bool wanted) {
    const VariantKind kind = Variant(variant).kind();
    const bool is_object = kind == VariantKind::Map;
    const size_t parent = path_.size();
    begin_variant(out, kind);
    out.begin_list();
    size_t index = 0;
    for (ItemReader items(Variant(variant).content()); !items.at_end();) {
      const size_t before = out.size();
      const Item key = is_object ? items.next() : Item();
      const Item value = items.next();
      if (is_object) out.add(key);
      if (deep_ && is_object && !holds_kind(key, VariantKind::String)) {
        out.add(value);  // No path leads to it.
        continue;
      }
      if (deep_) is_object ? path_.add_key(key) : path_.add_index(++index);
      if (!add_part(out, key, value, lambda, wanted)) out.truncate(before);
      path_.truncate(parent);
    }
    out.end_list();
  }

  /// False if it is to be dropped.
  bool add_part(ItemWriter& out, Item key, Item value, Lambda& lambda, bool wanted) {
    const auto apply = [&] { return lambda.apply({deep_ ? path_.item() : key, value}, wanted); };
    const bool kept = !filters_ || apply().boolean();
    if (deep_ && has_parts(value)) {
      add_parts(out, value, lambda, wanted && kept);
    } else if (filters_) {
      out.add(value);
    } else {
      const Item result = apply();
      result.is_null() ? add_variant_null(out) : out.add(result);
    }
    return kept;
  }

  bool filters_;
  bool deep_;
  JsonPath path_;
};

template <bool kDeep>
ExprPtr bind_variant_filter(LambdaCall& call) {
  call.body = as_condition(call.body, "the result of this lambda");
  return call.applying(kVariantType, true,
                       [rewrite = VariantRewrite(true, kDeep)](ItemWriter& out, Item variant,
                                                               Lambda& lambda) mutable {
                         return rewrite.run(out, variant, lambda);
                       });
}

template <bool kDeep>
ExprPtr bind_variant_map(LambdaCall& call) {
  call.body = make_cast(call.body, kVariantType, call.span);
  return call.applying(kVariantType, true,
                       [rewrite = VariantRewrite(false, kDeep)](ItemWriter& out, Item variant,
                                                                Lambda& lambda) mutable {
                         const Item result = rewrite.run(out, variant, lambda);
                         return Checked<Item>(result,
                                              !result.is_null() && is_nested_too_deeply(result));
                       });
}

}  // namespace

void register_higher_order_functions(FunctionRegistry& registry) {
  registry.begin_family("Functions that take a lambda");
  registry
      .add({{"transform"},
            "TRANSFORM(array, x -> value)",
            "An array of the value for each element. A lambda may read columns, and the parameters "
            "of lambdas around it.",
            {"TRANSFORM(ARRAY[1, 2], x -> x * 10)", "[10,20]"}})
      .lambda = {Takes::Array, element_parameter, bind_transform};
  registry
      .add({{"array_exists"},
            "ARRAY_EXISTS(array, x -> condition)",
            "Whether it is TRUE for any element; else NULL if it is NULL for any. Elements after "
            "the first match raise no error.",
            {"ARRAY_EXISTS(ARRAY[1, 0], x -> 1 / x = 1)", "true"}})
      .lambda = {Takes::Array, element_parameter, bind_array_exists};
  registry
      .add({{"variant_filter"},
            "VARIANT_FILTER(v, (key, value) -> condition)",
            "The members for which it is TRUE. Both parameters are VARIANTs. What is no object is "
            "tested whole, with a NULL key, and gives NULL if dropped.",
            {R"(VARIANT_FILTER(PARSE_JSON('{"a": 1, "b": "x"}'), (k, x) -> TYPEOF(x) = 'VARCHAR'))",
             R"({"b":"x"})"}})
      .lambda = {Takes::Variant, key_and_value, bind_variant_filter<false>};
  registry
      .add({{"variant_deep_filter"},
            "VARIANT_DEEP_FILTER(v, (path, value) -> condition)",
            "The same for members and elements at every depth. The path is a string, as from "
            "JSON_KEYS, with `[1]` for a first element.",
            {R"(VARIANT_DEEP_FILTER(PARSE_JSON('{"a": [5, 6]}'), (p, x) -> p <> 'a[1]'))",
             R"({"a":[6]})"}})
      .lambda = {Takes::Variant, path_and_value, bind_variant_filter<true>};
  registry
      .add({{"variant_map"},
            "VARIANT_MAP(v, (key, value) -> new)",
            "Replaces each member's value, with JSON's null for NULL. What is no object is "
            "replaced whole, with a NULL key.",
            {R"(VARIANT_MAP(PARSE_JSON('{"a": 1}'), (k, x) -> CAST(x AS INT) * 2))", R"({"a":2})"}})
      .lambda = {Takes::Variant, key_and_value, bind_variant_map<false>};
  registry
      .add({{"variant_deep_map"},
            "VARIANT_DEEP_MAP(v, (path, value) -> new)",
            "The same for each value, at any depth, that is no object or array.",
            {R"(VARIANT_DEEP_MAP(PARSE_JSON('{"a": [5]}'), (p, x) -> p))", R"({"a":["a[1]"]})"}})
      .lambda = {Takes::Variant, path_and_value, bind_variant_map<true>};
}

}  // namespace frun
