// VARIANT values and JSON.

#include <cmath>

#include "core/data/json_reader.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/text.hpp"
#include "core/functions/checked_math.hpp"
#include "core/functions/families/families.hpp"
#include "core/functions/families/json_path.hpp"
#include "core/functions/item_function.hpp"
#include "core/functions/list_index.hpp"

namespace frun {
namespace {

/// Calls `visit(key, value)` for each member with a string key, if `variant` holds an object.
template <class Visit>
void for_each_member(Item variant, Visit visit) {
  if (!holds_kind(variant, VariantKind::Map)) return;
  for (ItemReader entries(Variant(variant).content()); !entries.at_end();) {
    const Item key = entries.next();
    const Item value = entries.next();
    if (holds_kind(key, VariantKind::String)) visit(key, value);
  }
}

ExprPtr bind_variant_index(CallBuilder& call) {
  call.args[1] = make_cast(call.args[1], kVariantType, call.span);
  const auto part = [index = ListIndex()](ItemWriter&, Items args) mutable {
    const Variant whole(args[0]);
    const Variant key(args[1]);
    if (whole.kind() == VariantKind::Map) {
      return index.find(whole.content(), args[1]).value_or(Item());
    }
    if (whole.kind() != VariantKind::Array || !key.is_integer()) return Item();
    const int128 position = key.content().integer();
    return position < 1 ? Item() : index.at(whole.content(), position - 1);
  };
  return on_items(call, kVariantType, part, kMayGiveNull);
}

ExprPtr bind_variant_null(CallBuilder& call) {
  ItemWriter null;
  add_variant_null(null);
  return make_constant(kVariantType, std::string(null.bytes()), call.span);
}

ExprPtr bind_typeof(CallBuilder& call) {
  const auto name = [](ItemWriter&, Items args) {
    return args[0].is_null() ? std::string_view("NULL") : Variant(args[0]).type_name();
  };
  return on_items(call, kVarcharType, name, {SeesNull::Anywhere});
}

std::optional<std::string_view> parse_json_text(StringBuffer& /*copies*/, std::string_view text) {
  thread_local JsonReader reader;
  const std::optional<Item> value = reader.read(kVariantType, text);
  return value ? std::optional(value->bytes()) : std::nullopt;
}

ExprPtr bind_to_json(CallBuilder& call) {
  return on_items(call, kVarcharType, [json = std::string()](ItemWriter&, Items args) mutable {
    json.clear();
    append_json(json, kVariantType, args[0]);
    return std::string_view(json);
  });
}

/// The number that `value` holds, if it is whole and a BIGINT holds it.
std::optional<int64_t> whole_number_in(Variant value) {
  if (value.kind() == VariantKind::Real || value.kind() == VariantKind::Double) {
    const double number = value.content().real();
    const Checked<int64_t> whole = truncate_to_int64(number);
    if (whole.failed || number != std::trunc(number)) return std::nullopt;
    return whole.value;
  }
  if (!value.is_integer() && value.kind() != VariantKind::Decimal) return std::nullopt;
  const Decimal number = value.decimal();
  if (number.scale != 0 || !fits_int64(number.digits)) return std::nullopt;
  return static_cast<int64_t>(number.digits);
}

/// The values that one of the JSON_EACH functions takes.
struct MemberSelection {
  DataType type;
  VariantKind kind;
  /// For the types that JSON writes as strings.
  std::optional<int64_t> (*parse)(std::string_view) = nullptr;

  /// False, and adds nothing, if `value` is not one of them.
  bool add(ItemWriter& out, Variant value, std::string& scratch) const {
    if (value.kind() == kind) {
      out.add(value.content());
      return true;
    }
    std::optional<int64_t> number;
    if (kind == VariantKind::BigInt) number = whole_number_in(value);
    if (parse != nullptr && value.kind() == VariantKind::String) {
      number = parse(value.content().string(scratch));
    }
    if (number) out.add_integer(*number);
    return number.has_value();
  }
};

FunctionRegistry::Binder members_of_type(const MemberSelection& selection) {
  return [selection](CallBuilder& call) {
    const auto select = [selection, scratch = std::string()](ItemWriter& out, Items args) mutable {
      out.begin_list();
      for_each_member(args[0], [&](Item key, Item value) {
        const size_t before = out.size();
        out.add(Variant(key).content());
        if (value.is_null() || !selection.add(out, Variant(value), scratch)) out.truncate(before);
      });
      return finish_list(out);
    };
    return on_items(call, map_type(kVarcharType, selection.type), select);
  };
}

ExprPtr bind_json_object_keys(CallBuilder& call) {
  return on_items(call, array_type(kVarcharType), [](ItemWriter& out, Items args) {
    out.begin_list();
    for_each_member(args[0], [&](Item key, Item) { out.add(Variant(key).content()); });
    return finish_list(out);
  });
}

/// Stops once `out` is too long to be a result: paths repeat their keys, and so can outgrow it.
void add_member_paths(ItemWriter& out, JsonPath& path, Item variant) {
  const size_t parent = path.size();
  for_each_member(variant, [&](Item key, Item value) {
    if (out.size() > kMaxStringSize) return;
    path.add_key(key);
    out.add(path.item());
    add_member_paths(out, path, value);
    path.truncate(parent);
  });
}

ExprPtr bind_json_keys(CallBuilder& call) {
  return call.composed([&](const std::vector<ExprPtr>& args) {
    const ExprPtr paths = on_items({call.name, args, call.span}, array_type(kVarcharType),
                                   [path = JsonPath()](ItemWriter& out, Items variant) mutable {
                                     out.begin_list();
                                     add_member_paths(out, path, variant[0]);
                                     return finish_list(out);
                                   });
    return make_call("sort_array", {paths}, call.span);
  });
}

void add_merged(ItemWriter& out, Item base, Item patch) {
  if (!holds_kind(base, VariantKind::Map) || !holds_kind(patch, VariantKind::Map)) {
    return out.add(patch);
  }
  begin_variant(out, VariantKind::Map);
  out.begin_list();
  ItemReader kept(Variant(base).content());
  for (ItemReader changes(Variant(patch).content()); !changes.at_end();) {
    const Item key = changes.next();
    Item old_value;
    while (!kept.at_end() && kept.at(0) <= key) {
      const Item old_key = kept.next();
      if (old_key == key) {
        old_value = kept.next();
      } else {
        out.add(old_key);
        out.add(kept.next());
      }
    }
    out.add(key);
    add_merged(out, old_value, changes.next());
  }
  for (const Item rest : kept) out.add(rest);
  out.end_list();
}

ExprPtr bind_variant_merge(CallBuilder& call) {
  return on_items(call, kVariantType, [](ItemWriter& out, Items args) {
    add_merged(out, args[0], args[1]);
    return out.item();
  });
}

void register_member_selections(FunctionRegistry& registry) {
  const auto add = [&](FunctionInfo info, const MemberSelection& selection) {
    registry.add(std::move(info)).overload({Takes::Variant}, members_of_type(selection));
  };
  add({{"json_each_string"},
       "JSON_EACH_STRING(v)",
       "A map of the members that are strings; empty if `v` is no object.",
       {R"(JSON_EACH_STRING(PARSE_JSON('{"a": "x", "b": 1}')))", R"({"a":"x"})"}},
      {kVarcharType, VariantKind::String});
  add({{"json_each_bigint"},
       "JSON_EACH_BIGINT(v)",
       "Likewise, the whole numbers that a BIGINT holds.",
       {R"(JSON_EACH_BIGINT(PARSE_JSON('{"a": 2.0, "b": 2.5}')))", R"({"a":2})"}},
      {kBigIntType, VariantKind::BigInt});
  add({{"json_each_boolean"},
       "JSON_EACH_BOOLEAN(v)",
       "Likewise, the booleans.",
       {R"(JSON_EACH_BOOLEAN(PARSE_JSON('{"a": true, "b": "true"}')))", R"({"a":true})"}},
      {kBooleanType, VariantKind::Boolean});
  add({{"json_each_date"},
       "JSON_EACH_DATE(v)",
       "Likewise, the dates, and the strings that read as one.",
       {R"(JSON_EACH_DATE(PARSE_JSON('{"a": "2024-05-04", "b": "x"}')))", R"({"a":"2024-05-04"})"}},
      {kDateType, VariantKind::Date, parse_date});
  add({{"json_each_time"},
       "JSON_EACH_TIME(v)",
       "Likewise, the times.",
       {R"(JSON_EACH_TIME(PARSE_JSON('{"a": "17:23:59"}')))", R"({"a":"17:23:59"})"}},
      {kTimeType, VariantKind::Time, parse_time});
  add({{"json_each_timestamp"},
       "JSON_EACH_TIMESTAMP(v)",
       "Likewise, the timestamps.",
       {R"(JSON_EACH_TIMESTAMP(PARSE_JSON('{"a": "2024-05-04"}')))",
        R"({"a":"2024-05-04 00:00:00"})"}},
      {kTimestampType, VariantKind::Timestamp, parse_timestamp});
}

}  // namespace

void register_json_functions(FunctionRegistry& registry) {
  constexpr Takes kVariant = Takes::Variant;
  registry.begin_family("VARIANT and JSON");
  registry
      .add({{"parse_json"},
            "PARSE_JSON(s)",
            "The JSON value as a VARIANT; NULL if it is malformed, or nested too deeply.",
            {R"(PARSE_JSON('{"b": 1.50, "a": [null]}'))", R"({"a":[null],"b":1.5})"}})
      .strict({Takes::Text}, kVariantType, parse_json_text);
  registry
      .add({{"to_json"},
            "TO_JSON(v)",
            "The VARIANT as JSON text.",
            {"TO_JSON(CAST(MAP['a', DATE '2024-05-04'] AS VARIANT))", R"({"a":"2024-05-04"})"}})
      .overload({kVariant}, bind_to_json);
  registry
      .add({{"[]"},
            "v[i], v[key], v.key",
            "An element, from 1, or a member, as a VARIANT; NULL if there is none.",
            {R"(PARSE_JSON('{"a": [5, 6]}')['a'][2])", "6"}})
      .overload({kVariant, Takes::Any}, bind_variant_index);
  registry
      .add({{"variantnull"},
            "VARIANTNULL()",
            "JSON's null, which is a value.",
            {"VARIANTNULL() = PARSE_JSON('null')", "true"}})
      .overload({}, bind_variant_null);
  registry
      .add({{"typeof"},
            "TYPEOF(v)",
            "The name of the type that it holds: `VARIANT` for JSON's null, and the string `NULL` "
            "for NULL.",
            {"TYPEOF(PARSE_JSON('1'))", "BIGINT UNSIGNED"}})
      .overload({kVariant}, bind_typeof);
  registry
      .add({{"json_object_keys"},
            "JSON_OBJECT_KEYS(v)",
            "An array of the keys, sorted; empty if `v` is no object.",
            {R"(JSON_OBJECT_KEYS(PARSE_JSON('{"b": {"c": 1}, "a": 2}')))", R"(["a","b"])"}})
      .overload({kVariant}, bind_json_object_keys);
  registry
      .add({{"json_keys"},
            "JSON_KEYS(v)",
            "The paths to the members of nested objects too, but not through arrays. A key that is "
            "not an identifier is in double quotes.",
            {R"(JSON_KEYS(PARSE_JSON('{"b": {"c": 1}, "a": 2}')))", R"(["a","b","b.c"])"}})
      .overload({kVariant}, bind_json_keys);
  register_member_selections(registry);
  registry
      .add({{"variant_merge"},
            "VARIANT_MERGE(a, b)",
            "Merges two objects, at every depth. Of anything else, gives `b`.",
            {R"(VARIANT_MERGE(PARSE_JSON('{"a": {"x": 1}}'), PARSE_JSON('{"a": {"y": 2}}')))",
             R"({"a":{"x":1,"y":2}})"}})
      .overload({kVariant, kVariant}, bind_variant_merge);
}

}  // namespace frun
