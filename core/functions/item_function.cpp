#include "core/functions/item_function.hpp"

#include <fmt/core.h>

#include "core/functions/coercion.hpp"

namespace frun {
namespace {

bool spreads_null(SeesNull sees_null, size_t index, size_t count) {
  switch (sees_null) {
    case SeesNull::Nowhere: return true;
    case SeesNull::InFirst: return index != 0;
    case SeesNull::InLast: return index + 1 != count;
    case SeesNull::Anywhere: return false;
  }
  FRUN_UNREACHABLE();
}

/// Whether equal values of the two types are the same item.
bool are_encoded_alike(const DataType& a, const DataType& b) {
  return (a.is_integer() && b.is_integer()) || (a.id == TypeId::Varchar && b.id == TypeId::Varchar);
}

/// Unlike in a CASE, only a constant string meets a value of another kind.
std::optional<DataType> common_member_type(const DataType& member, const Expr& value) {
  if (member == kVariantType) return member;
  const bool is_known = member.id != TypeId::Null && value.type.id != TypeId::Null;
  if (is_known && member.is_text() != value.type.is_text()) {
    return is_text_literal(value) && !member.is_nested() ? std::optional(member) : std::nullopt;
  }
  return common_type(member, value.type);
}

}  // namespace

void ItemOutput::store(size_t row, Item item) {
  if (item.is_null()) return live.reset(row);
  if (item.bytes().size() > kMaxStringSize) return fail(row, Fault::Overflow);
  store_item(column, row, type_, item);
}

ItemArguments::ItemArguments(const KernelCall& call, SeesNull sees_null)
    : call_(call), rows_(call.active), scalars_(call.args.size()), items_(call.args.size()) {
  for (size_t i = 0; i < items_.size(); ++i) {
    if (spreads_null(sees_null, i, items_.size())) rows_ &= call.args[i].valid();
    if (call.args[i].is_constant()) items_[i] = encode(i, 0);
  }
}

Items ItemArguments::at(size_t row) {
  for (size_t i = 0; i < items_.size(); ++i) {
    if (!call_.args[i].is_constant()) items_[i] = encode(i, row);
  }
  return items_;
}

Item ItemArguments::encode(size_t index, size_t row) {
  const DataType& type = call_.expr.args[index]->type;
  if (type.is_nested()) return item_at(call_.args[index], row);
  scalars_[index].clear();
  scalars_[index].add(type, call_.args[index], row);
  return scalars_[index].item();
}

ExprPtr make_item_call(const CallBuilder& call, const DataType& result, ItemRules rules,
                       bool can_fail, Kernel::Body body) {
  bool nullable = rules.gives_null;
  for (size_t i = 0; i < call.args.size(); ++i) {
    const Expr& arg = *call.args[i];
    if (!arg.nullable || !spreads_null(rules.sees_null, i, call.args.size())) continue;
    if (arg.kind == ExprKind::Constant) return make_constant(result, {}, call.span);
    nullable = true;
  }
  return call.custom(result, nullable, can_fail, std::move(body));
}

void align_with_members(CallBuilder& call, MemberUse use) {
  const DataType collection = call.type(0);
  const bool is_map = collection.id == TypeId::Map;
  const DataType& member = is_map ? collection.key() : collection.element();
  ExprPtr& value = call.args.back();
  if (use == MemberUse::Sought && are_encoded_alike(member, value->type)) return;
  const std::optional<DataType> common = common_member_type(member, *value);
  if (!common) {
    call.refuse(fmt::format("{} does not go with the {} of {}", value->type.to_string(),
                            is_map ? "keys" : "elements", collection.to_string()),
                "convert one of them with CAST");
  }
  value = implicit_cast(value, *common);
  const DataType aligned = is_map ? map_type(*common, collection.value()) : array_type(*common);
  call.args[0] = implicit_cast(call.args[0], aligned);
}

}  // namespace frun
