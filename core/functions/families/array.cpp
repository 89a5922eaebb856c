// Arrays. Items sort and compare as their values do, so nothing here looks at an element's type.

#include "core/functions/families/families.hpp"
#include "core/functions/item_function.hpp"
#include "core/functions/list_index.hpp"

namespace frun {
namespace {

/// The most elements that a function makes up from a number.
constexpr int64_t kMaxGeneratedElements = 10'000'000;

void add_elements(ItemWriter& out, Item array) {
  for (const Item element : ItemReader(array)) out.add(element);
}

void add_copies(ItemWriter& out, Item element, int128 count) {
  for (; count > 0; --count) out.add(element);
}

/// Scratch space for the elements of one array at a time.
class Elements {
 public:
  std::vector<Item>& of(Item array) {
    items_.clear();
    for (const Item element : ItemReader(array)) items_.push_back(element);
    return items_;
  }
  /// Sorted, and without duplicates.
  const std::vector<Item>& as_set(Item array) {
    std::ranges::sort(of(array));
    items_.erase(std::unique(items_.begin(), items_.end()), items_.end());
    return items_;
  }

 private:
  std::vector<Item> items_;
};

ExprPtr bind_array_constructor(CallBuilder& call) {
  const DataType element = call.args.empty() ? DataType() : unify(call.args, call.span);
  return on_items(call, array_type(element), list_of, {SeesNull::Anywhere});
}

template <int kFirstIndex>
ExprPtr bind_array_index(CallBuilder& call) {
  const auto element = [index = ListIndex()](ItemWriter&, Items args) mutable {
    const int128 offset = args[1].integer() - kFirstIndex;
    return offset < 0 ? Item() : index.at(args[0], offset);
  };
  return on_items(call, call.type(0).element(), element, kMayGiveNull);
}

ExprPtr bind_only_element(CallBuilder& call) {
  const auto only = [](ItemWriter&, Items args) -> Checked<Item> {
    ItemReader elements(args[0]);
    const Item first = elements.at_end() ? Item() : elements.next();
    if (!elements.at_end()) return Fault::InvalidArgument;
    return first;
  };
  return on_items(call, call.type(0).element(), only, kMayGiveNull);
}

template <bool kGreatest>
ExprPtr bind_extreme_element(CallBuilder& call) {
  const auto extreme = [](ItemWriter&, Items args) {
    Item best;
    for (const Item element : ItemReader(args[0])) {
      if (!element.is_null() && (best.is_null() || (best < element) == kGreatest)) best = element;
    }
    return best;
  };
  return on_items(call, call.type(0).element(), extreme, kMayGiveNull);
}

int64_t element_position(Item array, Item sought) {
  int64_t position = 1;
  for (ItemReader elements(array); !elements.at_end(); ++position) {
    if (elements.next() == sought) return position;
  }
  return 0;
}

/// A function of an array and a value to look for, which may be NULL.
template <class Fn>
FunctionRegistry::Binder element_search(const DataType& result, Fn fn) {
  return [=](CallBuilder& call) {
    align_with_members(call, MemberUse::Sought);
    return on_items(call, result, fn, {SeesNull::InLast});
  };
}

/// A function that changes an array by its last argument, an element, which may be NULL.
template <class Fn>
FunctionRegistry::Binder element_edit(MemberUse use, Fn fn) {
  return [=](CallBuilder& call) {
    align_with_members(call, use);
    return on_items(call, call.type(0), fn, {SeesNull::InLast});
  };
}

/// A function that gives an array like its first argument.
template <class Fn>
FunctionRegistry::Binder rearrangement(Fn fn) {
  return [=](CallBuilder& call) { return on_items(call, call.type(0), fn); };
}

/// A function of arrays, which are converted to one type, that gives another.
template <class Fn>
FunctionRegistry::Binder combination(Fn fn) {
  return [=](CallBuilder& call) {
    const DataType type = unify(call.args, call.span);
    return on_items(call, type, fn);
  };
}

Item append_element(ItemWriter& out, Items args) {
  out.begin_list();
  add_elements(out, args[0]);
  out.add(args[1]);
  return finish_list(out);
}

Item prepend_element(ItemWriter& out, Items args) {
  out.begin_list();
  out.add(args[1]);
  add_elements(out, args[0]);
  return finish_list(out);
}

Checked<Item> insert_element(ItemWriter& out, Items args) {
  const int128 position = args[1].integer();
  if (position == 0) return Fault::InvalidArgument;
  ItemReader elements(args[0]);
  const int128 size = elements.count();
  // How many of the elements come first. Outside 0 to `size`, NULLs fill the gap.
  const int128 before = position > 0 ? position - 1 : size + position + 1;
  if (std::max(-before, before - size) >= kMaxGeneratedElements) return Fault::Overflow;
  out.begin_list();
  for (int128 i = 0; i < before; ++i) out.add(elements.at_end() ? Item() : elements.next());
  out.add(args[2]);
  add_copies(out, Item(), -before);
  for (const Item element : elements) out.add(element);
  return finish_list(out);
}

Item without_element(ItemWriter& out, Item array, Item unwanted) {
  out.begin_list();
  for (const Item element : ItemReader(array)) {
    if (element != unwanted) out.add(element);
  }
  return finish_list(out);
}

Item concatenate_arrays(ItemWriter& out, Items arrays) {
  out.begin_list();
  for (const Item array : arrays) add_elements(out, array);
  return finish_list(out);
}

ExprPtr bind_array_repeat(CallBuilder& call) {
  const auto repeat = [](ItemWriter& out, Items args) -> Checked<Item> {
    const int128 count = args[1].integer();
    if (count > kMaxGeneratedElements || count * args[0].bytes().size() > kMaxStringSize) {
      return Fault::Overflow;
    }
    out.begin_list();
    add_copies(out, args[0], count);
    return finish_list(out);
  };
  return on_items(call, array_type(call.type(0)), repeat, {SeesNull::InFirst});
}

ExprPtr bind_sequence(CallBuilder& call) {
  const auto sequence = [](ItemWriter& out, Items args) -> Checked<Item> {
    const int128 first = args[0].integer();
    const int128 last = args[1].integer();
    if (last - first >= kMaxGeneratedElements) return Fault::Overflow;
    out.begin_list();
    for (int128 number = first; number <= last; ++number) out.add_integer(number);
    return finish_list(out);
  };
  const bool is_wide = std::ranges::any_of(
      call.args, [](const ExprPtr& end) { return exact_range(end->type).max > INT32_MAX; });
  return on_items(call, array_type(is_wide ? kBigIntType : kIntegerType), sequence);
}

ExprPtr bind_array_to_string(CallBuilder& call) {
  const DataType element = call.type(0).element();
  if (element.is_nested()) call.refuse("cannot join the elements of " + call.type(0).to_string());
  if (!element.is_text()) call.args[0] = implicit_cast(call.args[0], array_type(kVarcharType));
  const auto join = [joined = StringBuffer(), scratch = std::string()](ItemWriter&,
                                                                       Items args) mutable {
    joined.truncate(0);
    bool is_first = true;
    for (Item part : ItemReader(args[0])) {
      if (part.is_null() && args.size() == 3) part = args[2];
      if (part.is_null()) continue;
      if (!std::exchange(is_first, false)) joined.append(args[1].string(scratch));
      joined.append(part.string(scratch));
    }
    return joined.view();
  };
  return on_items(call, kVarcharType, join,
                  {call.args.size() == 3 ? SeesNull::InLast : SeesNull::Nowhere});
}

/// Which values a set operation keeps.
struct SetParts {
  bool left_only;
  bool both;
  bool right_only;
};

FunctionRegistry::Binder array_set_operation(SetParts keeps) {
  return combination(
      [keeps, left = Elements(), right = Elements()](ItemWriter& out, Items args) mutable {
        Items a = left.as_set(args[0]);
        Items b = right.as_set(args[1]);
        out.begin_list();
        while (!a.empty() || !b.empty()) {
          const bool in_a = b.empty() || (!a.empty() && a.front() <= b.front());
          const bool in_b = a.empty() || (!b.empty() && b.front() <= a.front());
          if (in_a ? (in_b ? keeps.both : keeps.left_only) : keeps.right_only) {
            out.add(in_a ? a.front() : b.front());
          }
          a = a.subspan(in_a ? 1 : 0);
          b = b.subspan(in_b ? 1 : 0);
        }
        return finish_list(out);
      });
}

ExprPtr bind_arrays_overlap(CallBuilder& call) {
  unify(call.args, call.span);
  return on_items(call, kBooleanType, [right = Elements()](ItemWriter&, Items args) mutable {
    const std::vector<Item>& members = right.as_set(args[1]);
    for (ItemReader elements(args[0]); !elements.at_end();) {
      if (std::ranges::binary_search(members, elements.next())) return true;
    }
    return false;
  });
}

ExprPtr bind_array_distinct(CallBuilder& call) {
  return on_items(call, call.type(0), [scratch = Elements()](ItemWriter& out, Items args) mutable {
    // An element's address gives its place in the array.
    const auto place = [](Item element) { return element.bytes().data(); };
    std::vector<Item>& elements = scratch.of(args[0]);
    std::ranges::sort(elements, {},
                      [&](Item element) { return std::pair(element, place(element)); });
    elements.erase(std::unique(elements.begin(), elements.end()), elements.end());
    std::ranges::sort(elements, {}, place);
    return list_of(out, elements);
  });
}

void register_array_reading(FunctionRegistry& registry) {
  using enum Takes;
  registry
      .add({{"[]"},
            "array[i]",
            "The element at `i`, from 1; NULL if there is none.",
            {"ARRAY[5, 6][2]", "6"}})
      .overload({Array, Integer}, bind_array_index<1>);
  registry
      .add({{"safe_offset"},
            "array[SAFE_OFFSET(i)]",
            "The same, from 0.",
            {"ARRAY[5, 6][SAFE_OFFSET(0)]", "5"}})
      .overload({Array, Integer}, bind_array_index<0>);
  registry
      .add({{"element"},
            "ELEMENT(array)",
            "The only element; NULL if there is none. Fails if there are more.",
            {"ELEMENT(ARRAY[5])", "5"}})
      .overload({Array}, bind_only_element);
  registry
      .add({{"cardinality", "array_length", "array_size"},
            "CARDINALITY(array), ARRAY_LENGTH(array), ARRAY_SIZE(array)",
            "The number of elements.",
            {"CARDINALITY(ARRAY[5, NULL])", "2"}})
      .strict({Array}, kIntegerType, [index = ListIndex()](std::string_view array) mutable {
        return static_cast<int64_t>(index.count(Item(array)));
      });
  registry
      .add({{"array_contains"},
            "ARRAY_CONTAINS(array, x)",
            "Whether `x`, which may be NULL, is an element.",
            {"ARRAY_CONTAINS(ARRAY[5, NULL], 6)", "false"}})
      .overload({Array, Any}, element_search(kBooleanType, [](ItemWriter&, Items args) {
                  return element_position(args[0], args[1]) != 0;
                }));
  registry
      .add({{"array_position"},
            "ARRAY_POSITION(array, x)",
            "Where `x`, which may be NULL, first occurs; or 0.",
            {"ARRAY_POSITION(ARRAY[5, 6, 6], 6)", "2"}})
      .overload({Array, Any}, element_search(kBigIntType, [](ItemWriter&, Items args) {
                  return element_position(args[0], args[1]);
                }));
  registry
      .add({{"array_max"},
            "ARRAY_MAX(array)",
            "The greatest element that is not NULL.",
            {"ARRAY_MAX(ARRAY[5, NULL, 7])", "7"}})
      .overload({Array}, bind_extreme_element<true>);
  registry
      .add({{"array_min"},
            "ARRAY_MIN(array)",
            "The least element that is not NULL.",
            {"ARRAY_MIN(ARRAY[5, NULL, 7])", "5"}})
      .overload({Array}, bind_extreme_element<false>);
  registry
      .add({{"array_to_string", "array_join"},
            "ARRAY_TO_STRING(array, separator [, for_null]), ARRAY_JOIN(...)",
            "Joins the elements as strings. NULL elements are left out, unless `for_null` is a "
            "string.",
            {"ARRAY_TO_STRING(ARRAY[5, NULL, 7], '-', '?')", "5-?-7"}})
      .overload({Array, Text}, bind_array_to_string)
      .overload({Array, Text, Text}, bind_array_to_string);
}

void register_array_editing(FunctionRegistry& registry) {
  using enum Takes;
  using enum MemberUse;
  registry
      .add({{"array_append"},
            "ARRAY_APPEND(array, x)",
            "With `x`, which may be NULL, at the end.",
            {"ARRAY_APPEND(ARRAY[5], 6)", "[5,6]"}})
      .overload({Array, Any}, element_edit(Stored, append_element));
  registry
      .add({{"array_prepend"},
            "ARRAY_PREPEND(array, x)",
            "With `x` at the start.",
            {"ARRAY_PREPEND(ARRAY[5], NULL)", "[null,5]"}})
      .overload({Array, Any}, element_edit(Stored, prepend_element));
  registry
      .add({{"array_insert"},
            "ARRAY_INSERT(array, i, x)",
            "With `x` at `i`, where 1 is the start and -1 the end. NULLs fill a gap. Fails for 0.",
            {"ARRAY_INSERT(ARRAY[5], 3, 7)", "[5,null,7]"}})
      .overload({Array, Integer, Any}, element_edit(Stored, insert_element));
  registry
      .add({{"array_remove"},
            "ARRAY_REMOVE(array, x)",
            "Without any `x`, which may be NULL.",
            {"ARRAY_REMOVE(ARRAY[5, 6, 5], 5)", "[6]"}})
      .overload({Array, Any}, element_edit(Sought, [](ItemWriter& out, Items args) {
                  return without_element(out, args[0], args[1]);
                }));
  registry
      .add({{"array_compact"},
            "ARRAY_COMPACT(array)",
            "Without its NULLs.",
            {"ARRAY_COMPACT(ARRAY[5, NULL])", "[5]"}})
      .overload({Array}, rearrangement([](ItemWriter& out, Items args) {
                  return without_element(out, args[0], Item());
                }));
  registry
      .add({{"array_concat"},
            "ARRAY_CONCAT(array, ...)",
            "The elements of each in turn.",
            {"ARRAY_CONCAT(ARRAY[5], ARRAY[6, 5])", "[5,6,5]"}})
      .overload({Array, More}, combination(concatenate_arrays));
  registry
      .add({{"array_reverse"},
            "ARRAY_REVERSE(array)",
            "The last element first.",
            {"ARRAY_REVERSE(ARRAY[5, 6])", "[6,5]"}})
      .overload({Array}, rearrangement([scratch = Elements()](ItemWriter& out, Items args) mutable {
                  std::vector<Item>& elements = scratch.of(args[0]);
                  std::ranges::reverse(elements);
                  return list_of(out, elements);
                }));
  const auto sort = rearrangement([scratch = Elements()](ItemWriter& out, Items args) mutable {
    std::vector<Item>& elements = scratch.of(args[0]);
    std::ranges::sort(elements);
    if (args.size() == 2 && !args[1].boolean()) std::ranges::reverse(elements);
    return list_of(out, elements);
  });
  registry
      .add({{"sort_array"},
            "SORT_ARRAY(array [, ascending])",
            "Sorted, with NULL as the least.",
            {"SORT_ARRAY(ARRAY[5, NULL, 7], FALSE)", "[7,5,null]"}})
      .overload({Array}, sort)
      .overload({Array, Boolean}, sort);
}

void register_array_sets(FunctionRegistry& registry) {
  using enum Takes;
  registry
      .add({{"array_distinct"},
            "ARRAY_DISTINCT(array)",
            "The first of each value, in their order.",
            {"ARRAY_DISTINCT(ARRAY[6, 5, 6])", "[6,5]"}})
      .overload({Array}, bind_array_distinct);
  registry
      .add({{"array_union"},
            "ARRAY_UNION(a, b)",
            "The values in either, sorted, and once each. NULL is a value.",
            {"ARRAY_UNION(ARRAY[6, 5], ARRAY[5, NULL])", "[null,5,6]"}})
      .overload({Array, Array}, array_set_operation({true, true, true}));
  registry
      .add({{"array_intersect"},
            "ARRAY_INTERSECT(a, b)",
            "Likewise, those in both.",
            {"ARRAY_INTERSECT(ARRAY[6, 5], ARRAY[5, 7])", "[5]"}})
      .overload({Array, Array}, array_set_operation({false, true, false}));
  registry
      .add({{"array_except"},
            "ARRAY_EXCEPT(a, b)",
            "Likewise, those in `a` alone.",
            {"ARRAY_EXCEPT(ARRAY[6, 5], ARRAY[5, 7])", "[6]"}})
      .overload({Array, Array}, array_set_operation({true, false, false}));
  registry
      .add({{"arrays_overlap"},
            "ARRAYS_OVERLAP(a, b)",
            "Whether any value is in both.",
            {"ARRAYS_OVERLAP(ARRAY[6, 5], ARRAY[5, 7])", "true"}})
      .overload({Array, Array}, bind_arrays_overlap);
}

}  // namespace

void register_array_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Arrays");
  registry
      .add({{"array"},
            "ARRAY[x, ...], ARRAY(x, ...)",
            "An array of the values, in their common type.",
            {"ARRAY[1, 2.5, NULL]", "[1,2.5,null]"}})
      .overload({}, bind_array_constructor)
      .overload({Any, More}, bind_array_constructor);
  registry
      .add({{"array_repeat"},
            "ARRAY_REPEAT(x, count)",
            "An array of `count` times `x`, which may be NULL.",
            {"ARRAY_REPEAT(5, 3)", "[5,5,5]"}})
      .overload({Any, Integer}, bind_array_repeat);
  registry
      .add({{"sequence"},
            "SEQUENCE(first, last)",
            "An array of the integers from `first` up to `last`.",
            {"SEQUENCE(5, 7)", "[5,6,7]"}})
      .overload({Integer, Integer}, bind_sequence);
  register_array_reading(registry);
  register_array_editing(registry);
  register_array_sets(registry);
}

}  // namespace frun
