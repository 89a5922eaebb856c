#include "core/functions/native/native_call.hpp"

#include <memory_resource>

#include "core/functions/coercion.hpp"
#include "core/functions/item_function.hpp"
#include "core/functions/native/feldera_run.h"
#include "core/functions/user_calls.hpp"
#include "core/sql/characters.hpp"

namespace frun {
namespace {

/// The state of the calls for one batch. Its memory is used again for each row.
class NativeFrame : public frun_call {
 public:
  NativeFrame() : frun_call{allocate_for_library, nullptr} {}

  void start_row() {
    memory_.release();
    error = nullptr;
  }

  frun_value argument(const DataType& type, const Column& column, size_t row) {
    if (column.is_null(row)) return frun_null();
    switch (column.physical()) {
      case Physical::Bool: return frun_boolean(column.view<bool>()[row]);
      case Physical::Int64: return frun_integer(column.view<int64_t>()[row]);
      case Physical::Int128: return wide(type, column.view<int128>()[row]);
      case Physical::Double: return frun_real(column.view<double>()[row]);
      case Physical::String: break;
    }
    const std::string_view bytes = column.view<StringRef>()[row].view();
    return type.is_nested() ? list(type, Item(bytes)) : frun_bytes(bytes.data(), bytes.size());
  }

 private:
  static void* allocate_for_library(frun_call* call, size_t size) {
    try {
      if (size > PTRDIFF_MAX / 2) return nullptr;
      void* block = static_cast<NativeFrame*>(call)->memory_.allocate(std::max<size_t>(size, 1));
      return std::memset(block, 0, size);
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  }

  static frun_value wide(const DataType& type, int128 value) {
    const uint128 bits = type.id == TypeId::Uuid ? uuid_bits(value) : value;
    return frun_wide(static_cast<uint64_t>(bits >> 64), static_cast<uint64_t>(bits));
  }

  frun_value list(const DataType& type, Item item) {
    const std::span<const Field> fields = type.fields();
    ItemReader members(item);
    const size_t count = members.count();
    frun_value* items = std::pmr::polymorphic_allocator<frun_value>(&memory_).allocate(count);
    for (size_t i = 0; i < count; ++i)
      items[i] = member(fields[i % fields.size()].type, members.next());
    return frun_list(items, count);
  }

  frun_value member(const DataType& type, Item item) {
    if (item.is_null()) return frun_null();
    switch (native_kind(type)) {
      case FRUN_BOOLEAN: return frun_boolean(item.boolean());
      case FRUN_INTEGER: return frun_integer(static_cast<int64_t>(item.integer()));
      case FRUN_WIDE: return wide(type, item.integer());
      case FRUN_REAL: return frun_real(item.real());
      case FRUN_LIST: return list(type, item);
      default: break;
    }
    const std::string_view text = item.string(unescaped_);
    if (text.data() != unescaped_.data()) return frun_bytes(text.data(), text.size());
    return frun_bytes(std::memcpy(memory_.allocate(text.size()), text.data(), text.size()),
                      text.size());
  }

  std::array<std::byte, size_t{16} << 10> first_block_;
  std::pmr::monotonic_buffer_resource memory_{first_block_.data(), first_block_.size()};
  std::string unescaped_;
};

/// What is wrong with a result; null if nothing is.
using NativeFlaw = const char*;

NativeFlaw add_native_result(ItemWriter& out, const DataType& type, const frun_value& value);

NativeFlaw add_native_integer(ItemWriter& out, const DataType& type, int128 value) {
  if (!stored_range(type).contains(value)) return "a result outside the range of its type";
  out.add_integer(value);
  return nullptr;
}

NativeFlaw add_native_bytes(ItemWriter& out, const DataType& type, std::string_view bytes) {
  if (bytes.size() > kMaxStringSize) return "a result of more than 1 GiB";
  if (type.is_text() && !is_well_formed_utf8(bytes)) return "a result that is not UTF-8";
  out.add_string(bytes.empty() ? "" : bytes);
  return nullptr;
}

NativeFlaw add_native_list(ItemWriter& out, const DataType& type,
                           std::span<const frun_value> items) {
  const std::span<const Field> fields = type.fields();
  if (type.id == TypeId::Row ? items.size() != fields.size() : items.size() % fields.size() != 0) {
    return "a result with the wrong number of items";
  }
  const size_t start = out.begin_list();
  for (size_t i = 0; i < items.size(); ++i) {
    if (NativeFlaw flaw = add_native_result(out, fields[i % fields.size()].type, items[i]))
      return flaw;
  }
  type.id == TypeId::Map ? out.end_map(start) : out.end_list();
  return nullptr;
}

NativeFlaw add_native_result(ItemWriter& out, const DataType& type, const frun_value& value) {
  if (value.kind != FRUN_NULL && value.kind != native_kind(type))
    return "a result of the wrong kind";
  switch (value.kind) {
    case FRUN_INTEGER: return add_native_integer(out, type, value.as.integer);
    case FRUN_WIDE: {
      const uint128 bits = uint128{value.as.wide.high} << 64 | value.as.wide.low;
      return add_native_integer(
          out, type, type.id == TypeId::Uuid ? uuid_from_bits(bits) : static_cast<int128>(bits));
    }
    case FRUN_BYTES: return add_native_bytes(out, type, {value.as.bytes.data, value.as.bytes.size});
    case FRUN_LIST: return add_native_list(out, type, {value.as.list.items, value.as.list.count});
    case FRUN_BOOLEAN: out.add_boolean(value.as.boolean); break;
    case FRUN_REAL:
      out.add_real(type.id == TypeId::Real ? static_cast<float>(value.as.real) : value.as.real);
      break;
    default: out.add_null();
  }
  return nullptr;
}

Fault native_fault(const char* message) {
  constexpr size_t kMaxMessageSize = 1000;
  const std::string_view text(message, strnlen(message, kMaxMessageSize));
  return is_well_formed_utf8(text) ? named_fault(text) : Fault::InvalidArgument;
}

Column run_native(const frun_function& function, const KernelCall& call) {
  // An argument that failed holds NULL or anything, which the library must not see.
  const RowMask rows = call.active & ~call.errors.rows;
  ItemOutput out(call, rows);
  NativeFrame frame;
  std::vector<frun_value> args(call.args.size());
  rows.for_each([&](size_t row) {
    frame.start_row();
    for (size_t i = 0; i < args.size(); ++i) {
      args[i] = frame.argument(call.expr.args[i]->type, call.args[i], row);
    }
    const frun_value result = function.run(&frame, args.data());
    ItemWriter& writer = out.fresh_writer();
    const char* error =
        frame.error ? frame.error : add_native_result(writer, call.expr.type, result);
    error ? out.fail(row, native_fault(error)) : out.store(row, writer.item());
  });
  return out.finish(false);
}

/// `type` with no limit on the length of any string in it.
DataType without_lengths(const DataType& type) {
  if (type.is_text()) return kVarcharType;
  if (type.is_binary()) return kVarbinaryType;
  if (type.id == TypeId::Array) return array_type(without_lengths(type.element()));
  if (type.id == TypeId::Map)
    return map_type(without_lengths(type.key()), without_lengths(type.value()));
  if (type.id != TypeId::Row) return type;
  Schema fields(type.fields().begin(), type.fields().end());
  for (Field& field : fields) field.type = without_lengths(field.type);
  return row_type(std::move(fields), std::string(type.name()));
}

}  // namespace

uint32_t native_kind(const DataType& type) {
  switch (type.physical()) {
    case Physical::Bool: return FRUN_BOOLEAN;
    case Physical::Int64: return FRUN_INTEGER;
    case Physical::Int128: return FRUN_WIDE;
    case Physical::Double: return FRUN_REAL;
    case Physical::String: return type.is_nested() ? FRUN_LIST : FRUN_BYTES;
  }
  FRUN_UNREACHABLE();
}

ExprPtr make_native_call(std::string_view name, const frun_function& function,
                         std::vector<ExprPtr> args, const DataType& result, const Span& span) {
  // The prefix keeps rewrites from taking it for a built-in function of the same name.
  ExprPtr call = make_standalone_call(
      {.type = without_lengths(result),
       .can_fail = true,
       .args = std::move(args),
       .name = "native." + std::string(name),
       .span = span},
      [&function](const KernelCall& batch) { return run_native(function, batch); });
  return make_cast(std::move(call), result, span);
}

}  // namespace frun
