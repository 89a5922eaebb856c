#include <fmt/core.h>

#include "core/data/text_scanner.hpp"
#include "core/functions/families/families.hpp"
#include "core/functions/item_function.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

ExprPtr bind_row_constructor(CallBuilder& call) {
  std::vector<std::string> names;
  names.reserve(call.args.size());
  for (size_t i = 0; i < call.args.size(); ++i) names.push_back(fmt::format("EXPR${}", i));
  return make_row(call.args, names, call.span);
}

ExprPtr bind_row_index(CallBuilder& call) {
  if (const auto name = call.text_constant(1)) return make_field(call.args[0], *name, call.span);
  const size_t count = call.type(0).fields().size();
  const int128 position = call.type(1).is_integer() ? call.exact_constant(1).value_or(0) : 0;
  if (position < 1 || position > count) {
    call.refuse(
        fmt::format("the index of this ROW must be a constant: a field's name, or 1 to {}", count));
  }
  return make_field_at(call.args[0], position - 1, call.span);
}

/// The field of just that name; or else the first that has it in another case.
std::optional<size_t> find_row_field(std::span<const Field> fields, std::string_view name) {
  auto found = std::ranges::find(fields, name, &Field::name);
  if (found == fields.end()) {
    found = std::ranges::find_if(fields, [&](const Field& field) {
      return !field.quoted &&
             std::ranges::equal(field.name, name, {}, to_ascii_lower, to_ascii_lower);
    });
  }
  return found == fields.end() ? std::nullopt : std::optional<size_t>(found - fields.begin());
}

}  // namespace

ExprPtr make_row(std::vector<ExprPtr> items, const std::vector<std::string>& names, Span span) {
  FRUN_ASSERT(items.size() == names.size());
  Schema fields;
  for (size_t i = 0; i < items.size(); ++i) fields.push_back({names[i], items[i]->type});
  const CallBuilder call{"row", std::move(items), std::move(span)};
  return on_items(call, row_type(std::move(fields)), list_of, {SeesNull::Anywhere});
}

ExprPtr make_field(ExprPtr value, std::string_view name, Span span) {
  const DataType type = value->type;
  if (type == kVariantType) {
    return make_call("[]", {std::move(value), make_constant(kVarcharType, std::string(name))},
                     std::move(span));
  }
  const std::span<const Field> fields =
      type.id == TypeId::Row ? type.fields() : std::span<const Field>();
  if (const std::optional<size_t> index = find_row_field(fields, name)) {
    return make_field_at(std::move(value), *index, std::move(span));
  }
  std::vector<std::string> known;
  for (const Field& field : fields) known.push_back(field.name);
  throw DiagnosticError(span, fmt::format("{} has no field \"{}\"", type.to_string(), name),
                        did_you_mean(name, known));
}

ExprPtr make_field_at(ExprPtr row, size_t index, Span span) {
  FRUN_ASSERT(row->type.id == TypeId::Row && index < row->type.fields().size());
  if (row->kind == ExprKind::Call && row->name == "row") return row->args[index];
  const DataType type = row->type.fields()[index].type;
  const ExprPtr position = make_constant(kIntegerType, static_cast<int64_t>(index + 1));
  const auto field = [index](ItemWriter&, Items args) { return ItemReader(args[0]).at(index); };
  return on_items({"[]", {std::move(row), position}, std::move(span)}, type, field, kMayGiveNull);
}

void register_row_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Rows");
  registry
      .add({{"row"},
            "ROW(x, ...), (x, y, ...)",
            "A row of the values. It is not NULL even if they all are.",
            {"ROW(NULL, NULL) IS NULL", "false"}})
      .overload({Any, More}, bind_row_constructor);
  registry
      .add({{"[]"},
            "row.name, row['name'], row[i]",
            "A field, by its name or its place from 1.",
            {"(ROW(5, 'a'))[2]", "a"}})
      .overload({Row, Any}, bind_row_index);
}

}  // namespace frun
