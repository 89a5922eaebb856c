// Aggregates whose result lists their rows: ARRAY_AGG, LISTAGG and MAP_AGG.

#include <fmt/core.h>

#include <algorithm>

#include "core/data/nested.hpp"
#include "core/data/text.hpp"
#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/definitions.hpp"
#include "core/functions/aggregates/value_counts.hpp"
#include "core/functions/coercion.hpp"
#include "core/functions/vectorize.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

using CollectedRows = ValueCounts<StringRef>;

void set_collected(FoldResult result, std::string_view bytes) {
  if (bytes.size() > kMaxStringSize) return result.overflow();
  result.column.set_string(result.row, bytes);
  result.valid.set(result.row);
}

/// Keeps a group's values in the order of the result. The first argument is a ROW of the sort keys
/// and the value, and any others break ties. Each is kept as bytes that sort as it should:
///
///     | for each key: where NULL goes, its item, flipped if descending | ties | value | its size |
struct SortedItems : KeepsValues<StringRef> {
  using Input = ArgumentRow;

  struct Direction {
    bool descending;
    bool nulls_first;
  };

  std::vector<Direction> directions;
  bool distinct;
  bool skips_nulls;

  void add(State& rows, const ArgumentRow& input, int64_t weight, StateHeap& heap) const {
    thread_local std::string bytes;
    bytes.clear();
    ItemReader fields(item_at(input.columns[0], input.row));
    for (const auto& [descending, nulls_first] : directions) {
      const Item key = fields.next();
      bytes += static_cast<char>(key.is_null() != nulls_first);
      for (const char byte : key.bytes()) bytes += static_cast<char>(descending ? ~byte : byte);
    }
    const Item value = fields.next();
    if (skips_nulls && value.is_null()) return;
    for (const Column& tie : input.columns.subspan(1)) bytes += item_at(tie, input.row).bytes();
    bytes += value.bytes();
    const auto size = static_cast<uint32_t>(value.bytes().size());
    bytes.append(reinterpret_cast<const char*>(&size), sizeof size);
    rows.add(StringRef(bytes), weight, heap);
  }

  /// Appends `separator` and `piece_of(value)` for each row. False if that would be too long.
  template <class PieceOf>
  bool append_all(const State& rows, std::string_view separator, PieceOf piece_of,
                  std::string& out) const {
    bool fits = true;
    rows.for_each([&](const StringRef& row, int64_t copies) {
      uint32_t size = 0;
      const char* end = row.data() + row.size() - sizeof size;
      std::memcpy(&size, end, sizeof size);
      const std::string_view piece = piece_of(Item({end - size, size}));
      const size_t added = separator.size() + piece.size();
      if (distinct) copies = std::min<int64_t>(copies, 1);
      fits = fits && out.size() + int128{copies} * added <= kMaxStringSize + separator.size();
      for (; fits && added > 0 && copies > 0; --copies) out.append(separator).append(piece);
    });
    return fits;
  }
};

struct CollectArray : SortedItems {
  void finish(const State& rows, FoldResult result) const {
    thread_local std::string array;
    array.assign(1, item_tag::kList);
    if (!append_all(
            rows, "", [](Item value) { return value.bytes(); }, array)) {
      return result.overflow();
    }
    set_collected(result, array += item_tag::kEnd);
  }
};

struct CollectText : SortedItems {
  std::string separator;

  void finish(const State& rows, FoldResult result) const {
    thread_local std::string text;
    thread_local std::string unescaped;
    text.clear();
    if (!append_all(
            rows, separator, [](Item value) { return value.string(unescaped); }, text)) {
      return result.overflow();
    }
    if (rows.total() > 0) set_collected(result, std::string_view(text).substr(separator.size()));
  }
};

/// Over ROWs of a key and a value.
struct CollectMap : KeepsValues<StringRef> {
  void finish(const CollectedRows& rows, FoldResult result) const {
    thread_local ItemWriter map;
    map.clear();
    const size_t start = map.begin_list();
    // Leaps from the greatest row of each key to that of the key before.
    for (auto row = rows.empty() ? std::nullopt : std::optional(rows.greatest()); row;) {
      ItemReader fields(row->view());
      const Item key = fields.next();
      map.add(key);
      map.add(fields.next());
      row = rows.greatest_below(StringRef({row->data(), &key.bytes().back() + 1}));
    }
    map.end_map(start);
    set_collected(result, map.bytes());
  }
};

template <class Fold>
AggregateFunction collection_of(Fold fold, const DataType& type) {
  return {.type = type,
          .null_when_empty = !type.is_nested(),
          .can_fail = true,
          .keeps_values = true,
          .always_keeps_values = true,
          .make_accumulator = [fold, type](bool) { return make_fold(fold, type); }};
}

/// Lists `value`, which is made of the call's first argument alone, as the call's clauses ask.
template <class Fold>
AggregateFunction sorted_collection(AggregateRequest& call, const ExprPtr& value, Fold fold,
                                    const DataType& type, std::string options) {
  const auto add_option = [&](std::string_view option) {
    options.append(options.empty() ? "" : ", ").append(option);
  };
  std::vector<ExprPtr> fields;
  for (const auto& [key, descending, nulls_first] : call.order_by) {
    if (call.distinct && !same_expr(*key, *call.args[0])) {
      throw DiagnosticError(call.span, fmt::format("with DISTINCT, {} can be ordered only by the "
                                                   "value that it lists",
                                                   call.name));
    }
    fields.push_back(key);
    fold.directions.push_back({descending, nulls_first});
    add_option(
        fmt::format("{} nulls {}", descending ? "desc" : "asc", nulls_first ? "first" : "last"));
  }
  fields.push_back(value);
  pack_arguments(call, std::move(fields));
  fold.distinct = call.distinct;
  if (call.distinct) add_option("distinct");

  AggregateFunction function = collection_of(std::move(fold), type);
  if (!options.empty()) function.name = "[" + options + "]";
  function.ignores_duplicates = call.distinct;
  function.lists_rows = !call.distinct;
  return function;
}

std::optional<AggregateFunction> bind_array_agg(AggregateRequest& call) {
  if (call.args.size() != 1) return std::nullopt;
  const ExprPtr value = call.args[0];
  const bool skips_nulls = call.ignore_nulls.value_or(false);
  return sorted_collection(call, value, CollectArray{{.skips_nulls = skips_nulls}},
                           array_type(value->type), skips_nulls ? "ignore nulls" : "");
}

std::optional<AggregateFunction> bind_listagg(AggregateRequest& call) {
  if (call.args.empty() || call.args.size() > 2) return std::nullopt;
  if (call.args[0]->type.is_binary()) return std::nullopt;
  std::string separator = ",";
  if (call.args.size() == 2) {
    const Expr& given = *call.args[1];
    if (given.kind != ExprKind::Constant) {
      throw DiagnosticError(call.span,
                            fmt::format("the separator of {} must be a constant", call.name));
    }
    if (!is_null(given.value) && !given.type.is_text()) return std::nullopt;
    separator = is_null(given.value) ? "" : std::get<std::string>(given.value);
  }
  AggregateFunction function =
      sorted_collection(call, make_cast(call.args[0], kVarcharType, call.span),
                        CollectText{{.skips_nulls = true}, separator}, kVarcharType,
                        format_literal(kVarcharType, separator));
  // Its argument is never NULL, though every value in it may be.
  function.null_with_rows = true;
  return function;
}

std::optional<AggregateFunction> bind_map_agg(AggregateRequest& call) {
  if (call.args.size() != 2) return std::nullopt;
  AggregateFunction function =
      collection_of(CollectMap(), map_type(call.args[0]->type, call.args[1]->type));
  function.ignores_duplicates = true;
  pack_arguments(call, call.args);
  return function;
}

}  // namespace

void define_collecting_aggregates(AggregateDefinitions& definitions) {
  definitions.push_back({{"array_agg",
                          {},
                          "(value [IGNORE NULLS] [ORDER BY ...])",
                          "An `ARRAY` of the values, NULLs included.",
                          "ARRAY_AGG(s ORDER BY x DESC)",
                          R"([null,"c","b","a"])"},
                         "one value",
                         bind_array_agg,
                         true});
  definitions.push_back({{"listagg",
                          {"string_agg"},
                          "(value [, separator] [ORDER BY ...])",
                          "The values as text, with a constant separator, or a comma, between "
                          "them. The order may also follow as `WITHIN GROUP (ORDER BY ...)`.",
                          "LISTAGG(s, '-')",
                          R"("a-b-c")"},
                         "a value that is not binary, and perhaps a string",
                         bind_listagg});
  definitions.push_back({{"map_agg",
                          {},
                          "(key, value)",
                          "A `MAP` from each key to its greatest value, NULLs included.",
                          "MAP_AGG(n, s)",
                          R"({"1":"a","2":"c","7":null})"},
                         "a key and a value",
                         bind_map_agg});
}

}  // namespace frun
