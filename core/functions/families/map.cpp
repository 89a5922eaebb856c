#include "core/functions/families/families.hpp"
#include "core/functions/item_function.hpp"
#include "core/functions/list_index.hpp"

namespace frun {
namespace {

/// Converts every second argument, from `first` on, to their common type, and gives that.
DataType unify_alternate(CallBuilder& call, size_t first) {
  std::vector<ExprPtr> chosen;
  for (size_t i = first; i < call.args.size(); i += 2) chosen.push_back(call.args[i]);
  const DataType type = chosen.empty() ? DataType() : unify(chosen, call.span);
  for (size_t i = 0; i < chosen.size(); ++i) call.args[first + 2 * i] = chosen[i];
  return type;
}

ExprPtr bind_map_constructor(CallBuilder& call) {
  if (call.args.size() % 2 != 0) call.refuse("MAP takes a value after each key");
  const DataType key = unify_alternate(call, 0);
  if (key.id == TypeId::Map || (key.id == TypeId::Null && !call.args.empty())) {
    call.refuse("the keys of a MAP cannot have the type " + key.to_string());
  }
  const DataType type = map_type(key, unify_alternate(call, 1));
  const auto construct = [](ItemWriter& out, Items args) {
    const size_t start = out.begin_list();
    for (const Item item : args) out.add(item);
    out.end_map(start);
    return out.item();
  };
  return on_items(call, type, construct, {SeesNull::Anywhere});
}

ExprPtr bind_map_lookup(CallBuilder& call) {
  align_with_members(call, MemberUse::Sought);
  const auto lookup = [index = ListIndex()](ItemWriter&, Items args) mutable {
    return index.find(args[0], args[1]).value_or(Item());
  };
  return on_items(call, call.type(0).value(), lookup, kMayGiveNull);
}

ExprPtr bind_map_contains_key(CallBuilder& call) {
  align_with_members(call, MemberUse::Sought);
  return on_items(call, kBooleanType, [index = ListIndex()](ItemWriter&, Items args) mutable {
    return index.find(args[0], args[1]).has_value();
  });
}

FunctionRegistry::Binder map_half(bool keys) {
  return [keys](CallBuilder& call) {
    const DataType type = array_type(keys ? call.type(0).key() : call.type(0).value());
    return on_items(call, type, [keys](ItemWriter& out, Items args) {
      out.begin_list();
      for (ItemReader entries(args[0]); !entries.at_end();) {
        const Item key = entries.next();
        const Item value = entries.next();
        out.add(keys ? key : value);
      }
      return finish_list(out);
    });
  };
}

ExprPtr bind_map_concat(CallBuilder& call) {
  const DataType type = unify(call.args, call.span);
  return on_items(call, type, [](ItemWriter& out, Items maps) {
    const size_t start = out.begin_list();
    for (const Item map : maps) {
      for (const Item item : ItemReader(map)) out.add(item);
    }
    out.end_map(start);
    return out.item();
  });
}

}  // namespace

void register_map_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Maps");
  registry
      .add({{"map"},
            "MAP[key, value, ...], MAP(key, value, ...)",
            "A map, in the order of its keys. Of equal keys, the last stays.",
            {"MAP['b', 1, 'a', 2]", R"({"a":2,"b":1})"}})
      .overload({}, bind_map_constructor)
      .overload({Any, Any, More}, bind_map_constructor);
  registry
      .add({{"[]"},
            "map[key]",
            "The key's value; NULL if there is none.",
            {"MAP['a', 1, 'b', 2]['b']", "2"}})
      .overload({Map, Any}, bind_map_lookup);
  registry
      .add({{"cardinality"},
            "CARDINALITY(map)",
            "The number of keys.",
            {"CARDINALITY(MAP['a', 1])", "1"}})
      .strict({Map}, kIntegerType, [index = ListIndex()](std::string_view map) mutable {
        return static_cast<int64_t>(index.count(Item(map)) / 2);
      });
  registry
      .add({{"map_contains_key"},
            "MAP_CONTAINS_KEY(map, key)",
            "Whether it has the key.",
            {"MAP_CONTAINS_KEY(MAP['a', NULL], 'a')", "true"}})
      .overload({Map, Any}, bind_map_contains_key);
  registry
      .add({{"map_keys"},
            "MAP_KEYS(map)",
            "An array of the keys, sorted.",
            {"MAP_KEYS(MAP['b', 1, 'a', 2])", R"(["a","b"])"}})
      .overload({Map}, map_half(true));
  registry
      .add({{"map_values"},
            "MAP_VALUES(map)",
            "An array of the values, in the order of their keys.",
            {"MAP_VALUES(MAP['b', 1, 'a', 2])", "[2,1]"}})
      .overload({Map}, map_half(false));
  registry
      .add({{"map_concat"},
            "MAP_CONCAT(map, ...)",
            "The entries of all. Of equal keys, the last stays.",
            {"MAP_CONCAT(MAP['a', 1, 'b', 2], MAP['a', 3])", R"({"a":3,"b":2})"}})
      .overload({Map, More}, bind_map_concat);
}

}  // namespace frun
