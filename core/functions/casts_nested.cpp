#include <algorithm>
#include <map>

#include "core/data/json_writer.hpp"
#include "core/data/variant.hpp"
#include "core/functions/casts.hpp"
#include "core/functions/coercion.hpp"

// Casts to and from ARRAY, MAP, ROW and VARIANT. The members of a batch's values are gathered and
// converted together, level by level, so that scalars go through the vectorized casts.

namespace frun {
namespace {

using CastItems = std::vector<Item>;

/// For each of some items, what it became or why it did not.
class Converted {
 public:
  explicit Converted(size_t count) : results_(count) {}

  size_t size() const { return results_.size(); }
  /// NULL if it failed, or was never set.
  Item item(size_t index) const {
    const Result& result = results_[index];
    return result.size == 0 ? Item() : Item(out.bytes().substr(result.start, result.size));
  }
  std::optional<Fault> fault(size_t index) const { return results_[index].fault; }

  /// The result at `index` is what was written to `out` since its size was `start`.
  void set(size_t index, size_t start) { results_[index] = {start, out.size() - start}; }
  void fail(size_t index, Fault fault) { results_[index].fault = fault; }
  /// Makes NULLs of the failures.
  void forgive() {
    for (Result& result : results_) result.fault.reset();
  }

  ItemWriter out;

 private:
  struct Result {
    size_t start = 0;
    size_t size = 0;
    std::optional<Fault> fault;
  };

  std::vector<Result> results_;
};

/// The members of some lists, with a lane for each of the `fields()` of their type.
struct Lanes {
  struct List {
    size_t index;
    /// How many items it has in each lane.
    size_t length;
  };

  explicit Lanes(const DataType& type) : items(type.fields().size()) {}

  void add(size_t index, Item list) {
    lists.push_back({index, 0});
    for (ItemReader members(list); !members.at_end(); ++lists.back().length) {
      for (CastItems& lane : items) lane.push_back(members.next());
    }
  }

  std::vector<List> lists;
  std::vector<CastItems> items;
};

/// The cast between two scalar types, of input column 0. Null if there is none.
ExprPtr scalar_cast_of(const DataType& from, const DataType& to) {
  ExprPtr input = make_column(0, from, true);
  return from == to ? input : bind_scalar_cast({"cast", {std::move(input)}}, from, to);
}

/// Whether every item of type `from` is the same item as a `to`.
bool keeps_items(const DataType& from, const DataType& to) {
  if (from == to || from.id == TypeId::Null) return true;
  if (from.is_integer() && to.is_integer()) {
    return exact_range(to).contains(exact_range(from).min) &&
           exact_range(to).contains(exact_range(from).max);
  }
  if (from.id == TypeId::Varchar) return to == kVarcharType;
  return from.members != nullptr && from.id == to.id &&
         std::ranges::equal(from.fields(), to.fields(), keeps_items, &Field::type, &Field::type);
}

bool holds_variant(const DataType& type) {
  return type.id == TypeId::Variant ||
         std::ranges::any_of(type.fields(), holds_variant, &Field::type);
}

enum class Castable : uint8_t { Always, Sometimes, Never };

Castable castable(const DataType& from, const DataType& to) {
  if (from == to || from.id == TypeId::Null) return Castable::Always;
  if (to.id == TypeId::Null) return Castable::Never;
  if (from.id == TypeId::Variant) return Castable::Always;
  // It fails by nesting too deeply.
  if (to.id == TypeId::Variant) return holds_variant(from) ? Castable::Sometimes : Castable::Always;
  if (!from.is_nested() && !to.is_nested()) {
    const ExprPtr cast = scalar_cast_of(from, to);
    return !cast ? Castable::Never : (cast->can_fail ? Castable::Sometimes : Castable::Always);
  }
  if (from.id != to.id || from.fields().size() != to.fields().size()) return Castable::Never;
  Castable worst = Castable::Always;
  for (size_t i = 0; i < to.fields().size(); ++i) {
    worst = std::max(worst, castable(from.fields()[i].type, to.fields()[i].type));
  }
  return worst;
}

/// Scalars of one type, each with the index of its result.
struct Scalars {
  CastItems items;
  std::vector<size_t> indexes;

  void add(size_t index, Item item) {
    items.push_back(item);
    indexes.push_back(index);
  }
};

void convert_scalars(const DataType& from, const DataType& to, const Scalars& scalars,
                     Converted& results) {
  const ExprPtr cast = scalar_cast_of(from, to);
  for (size_t done = 0; done < scalars.items.size(); done += kBatchRows) {
    const size_t size = std::min(kBatchRows, scalars.items.size() - done);
    const Batch input{size, {column_of_items(from, std::span(scalars.items).subspan(done, size))}};
    RowErrors errors;
    const Column output = evaluate(*cast, input, RowMask::first(size), errors);
    (RowMask::first(size) & ~errors.rows).for_each([&](size_t row) {
      const size_t start = results.out.size();
      results.out.add(to, output, row);
      results.set(scalars.indexes[done + row], start);
    });
    for (const RowError& error : errors.list) {
      results.fail(scalars.indexes[done + error.row], error.fault);
    }
  }
}

/// Makes lists of type `to` from converted lanes. A member that failed makes its list fail.
void assemble(const DataType& to, const Lanes& lanes, const std::vector<Converted>& members,
              Converted& results) {
  size_t next = 0;
  for (const auto [index, length] : lanes.lists) {
    const size_t start = results.out.begin_list();
    std::optional<Fault> fault;
    for (const size_t end = next + length; next < end; ++next) {
      for (const Converted& lane : members) {
        if (!fault) fault = lane.fault(next);
        results.out.add(lane.item(next));
      }
    }
    to.id == TypeId::Map ? results.out.end_map(start) : results.out.end_list();
    fault ? results.fail(index, *fault) : results.set(index, start);
  }
}

/// Whether a VARIANT that holds a scalar `from` converts to `to`. Fewer do than scalars.
bool converts_naturally(const DataType& from, const DataType& to) {
  if (from.is_nested()) return false;
  if (from.is_binary() || to.is_binary())
    return from.is_binary() && (to.is_binary() || to.is_text());
  return from.id == to.id || from.is_text() || to.is_text() ||
         (from.is_numeric() && to.is_numeric());
}

bool holds_nothing(Item variant) {
  return variant.is_null() || Variant(variant).kind() == VariantKind::Null;
}

void unwrap_scalars(const DataType& to, const CastItems& variants, Converted& results) {
  ItemWriter words;
  words.add_string("true");
  const size_t false_start = words.size();
  words.add_string("false");

  std::map<std::pair<TypeId, int>, std::pair<DataType, Scalars>> by_type;
  for (size_t index = 0; index < variants.size(); ++index) {
    if (holds_nothing(variants[index])) continue;
    const Variant variant(variants[index]);
    DataType from = variant.type();
    Item content = variant.content();
    if (from.id == TypeId::Boolean && to.is_text()) {
      // As JSON writes them, where the cast of a BOOLEAN gives capitals.
      from = kVarcharType;
      content =
          content.boolean() ? Item(words.bytes().substr(0, false_start)) : words.item(false_start);
    }
    if (converts_naturally(from, to)) {
      auto& [type, scalars] = by_type[{from.id, from.scale}];
      type = from;
      scalars.add(index, content);
    } else {
      results.fail(index, Fault::InvalidCast);
    }
  }
  for (const auto& [key, group] : by_type) convert_scalars(group.first, to, group.second, results);
}

/// Takes a ROW's fields from the maps in VARIANTs, in one pass over each.
class FieldFinder {
 public:
  explicit FieldFinder(const DataType& row) {
    for (const Field& field : row.fields()) {
      ItemWriter key;
      add_variant_string(key, field.name);
      keys_.emplace_back(key.bytes(), keys_.size());
    }
    std::ranges::sort(keys_);
  }

  void add_fields(Item map, std::vector<CastItems>& lanes) const {
    for (CastItems& lane : lanes) lane.emplace_back();
    auto wanted = keys_.begin();
    for (ItemReader entries(map); !entries.at_end() && wanted != keys_.end();) {
      const std::string_view key = entries.next().bytes();
      const Item value = entries.next();
      for (; wanted != keys_.end() && wanted->first <= key; ++wanted) {
        if (wanted->first == key) lanes[wanted->second].back() = value;
      }
    }
  }

 private:
  /// Each field's name as a VARIANT, and its lane.
  std::vector<std::pair<std::string, size_t>> keys_;
};

/// The lanes of the VARIANTs that hold what a `to` is made from. Others fail.
Lanes lanes_of_variants(const DataType& to, const CastItems& variants, Converted& results) {
  const FieldFinder fields(to);
  const VariantKind wanted = to.id == TypeId::Array ? VariantKind::Array : VariantKind::Map;
  Lanes lanes(to);
  for (size_t index = 0; index < variants.size(); ++index) {
    if (holds_nothing(variants[index])) continue;
    const Variant variant(variants[index]);
    if (variant.kind() != wanted) {
      results.fail(index, Fault::InvalidCast);
    } else if (to.id != TypeId::Row) {
      lanes.add(index, variant.content());
    } else {
      lanes.lists.push_back({index, 1});
      fields.add_fields(variant.content(), lanes.items);
    }
  }
  return lanes;
}

Converted convert(const DataType& from, const DataType& to, const CastItems& items);

/// An element, key or value that does not convert fails its ARRAY or MAP. A field becomes NULL.
Converted unwrap(const DataType& to, const CastItems& variants) {
  if (to.id == TypeId::Variant) return convert(to, to, variants);
  Converted results(variants.size());
  if (!to.is_nested()) {
    unwrap_scalars(to, variants, results);
    return results;
  }
  const Lanes lanes = lanes_of_variants(to, variants, results);
  std::vector<Converted> members;
  for (const Field& field : to.fields()) {
    members.push_back(unwrap(field.type, lanes.items[members.size()]));
    if (to.id == TypeId::Row) members.back().forgive();
  }
  assemble(to, lanes, members, results);
  return results;
}

void convert_lists(const DataType& from, const DataType& to, const CastItems& lists,
                   Converted& results) {
  Lanes lanes(from);
  for (size_t index = 0; index < lists.size(); ++index) {
    if (!lists[index].is_null()) lanes.add(index, lists[index]);
  }
  std::vector<Converted> members;
  members.reserve(lanes.items.size());
  for (size_t i = 0; i < lanes.items.size(); ++i) {
    members.push_back(convert(from.fields()[i].type, to.fields()[i].type, lanes.items[i]));
  }
  assemble(to, lanes, members, results);
}

Converted convert(const DataType& from, const DataType& to, const CastItems& items) {
  if (from.id == TypeId::Variant && to.id != TypeId::Variant) {
    Converted results = unwrap(to, items);
    results.forgive();
    return results;
  }
  Converted results(items.size());
  if (const bool keeps = keeps_items(from, to); keeps || to.id == TypeId::Variant) {
    const bool may_be_deep = !keeps && holds_variant(from);
    for (size_t index = 0; index < items.size(); ++index) {
      const size_t start = results.out.size();
      keeps ? results.out.add(items[index]) : add_as_variant(results.out, from, items[index]);
      const bool too_deep = may_be_deep && is_nested_too_deeply(results.out.item(start));
      too_deep ? results.fail(index, Fault::Overflow) : results.set(index, start);
    }
  } else if (from.is_nested()) {
    convert_lists(from, to, items, results);
  } else {
    Scalars scalars;
    for (size_t index = 0; index < items.size(); ++index) scalars.add(index, items[index]);
    convert_scalars(from, to, scalars, results);
  }
  return results;
}

Column convert_column(const DataType& from, const DataType& to, const KernelCall& call) {
  ItemWriter written;
  CastItems items(call.size);
  if (from.is_nested()) {
    call.active.for_each([&](size_t row) { items[row] = item_at(call.args[0], row); });
  } else {
    written.begin_list();
    call.active.for_each([&](size_t row) { written.add(from, call.args[0], row); });
    written.end_list();
    ItemReader reader(written.item());
    call.active.for_each([&](size_t row) { items[row] = reader.next(); });
  }
  const Converted results = convert(from, to, items);
  ColumnBuilder column(to.physical(), call.size);
  for (size_t row = 0; row < call.size; ++row) {
    const bool too_long = results.item(row).bytes().size() > kMaxStringSize;
    const std::optional<Fault> fault = too_long ? Fault::Overflow : results.fault(row);
    if (fault) call.errors.add(row, *fault, &call.expr);
    store_item(column, row, to, fault ? Item() : results.item(row));
  }
  return column.finish(call.size);
}

ExprPtr cast_to_json_text(const CallBuilder& call, const DataType& from, const DataType& to) {
  return call.strict(
      to, [from, to, json = std::string()](StringBuffer& buffer, std::string_view list) mutable {
        json.clear();
        append_json(json, from, Item(list));
        buffer.append(json);
        return fit_length(buffer, to);
      });
}

}  // namespace

ExprPtr bind_nested_cast(const CallBuilder& call, const DataType& from, const DataType& to) {
  if (from.members != nullptr && to.is_text()) return cast_to_json_text(call, from, to);
  const Castable outcome = castable(from, to);
  if (outcome == Castable::Never) return nullptr;
  if (keeps_items(from, to)) return cast_unchanged(call, to);
  return call.custom(
      to, call.args[0]->nullable || from.id == TypeId::Variant, outcome == Castable::Sometimes,
      [from, to](const KernelCall& batch) { return convert_column(from, to, batch); });
}

}  // namespace frun
