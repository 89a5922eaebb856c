#pragma once

#include "core/data/nested.hpp"
#include "core/functions/call_builder.hpp"

// Turns a function of one row's nested values into a loop over a batch.
//
// The function takes an empty ItemWriter, and its arguments as items, whatever their types: so one
// loop serves every element type. It gives an Item, which lies in the writer or in an argument, or
// else a bool, an int64_t or a std::string_view; any of them perhaps as Checked. Each batch has its
// own copy of the function, which may therefore keep scratch space.

namespace frun {

using Items = std::span<const Item>;

/// Where a function gets NULL as an item. A NULL in any other argument makes the result NULL.
enum class SeesNull : uint8_t { Nowhere, InFirst, InLast, Anywhere };

struct ItemRules {
  SeesNull sees_null = SeesNull::Nowhere;
  /// Whether the function itself may give NULL.
  bool gives_null = false;
};
inline constexpr ItemRules kMayGiveNull{.gives_null = true};

/// Ends the list that is all of `out`, and gives it.
inline Item finish_list(ItemWriter& out) {
  out.end_list();
  return out.item();
}

/// Writes an array or a row.
inline Item list_of(ItemWriter& out, Items items) {
  out.begin_list();
  for (const Item item : items) out.add(item);
  return finish_list(out);
}

/// The result of such a function, for the rows of one batch.
class ItemOutput : public RowOutput {
 public:
  ItemOutput(const KernelCall& call, const RowMask& rows)
      : RowOutput(call, call.expr.type.physical(), rows), type_(call.expr.type) {}

  /// Empty, for the next row.
  ItemWriter& fresh_writer() {
    writer_.clear();
    return writer_;
  }

  void store(size_t row, Item item);
  void store(size_t row, bool value) { column.set(row, value); }
  void store(size_t row, int64_t value) { column.set(row, value); }
  void store(size_t row, std::string_view text) { set_string(row, text); }
  template <class T>
  void store(size_t row, const Checked<T>& result) {
    result.failed ? fail(row, result.fault) : store(row, result.value);
  }

 private:
  const DataType& type_;
  ItemWriter writer_;
};

/// The arguments of one batch as items.
class ItemArguments {
 public:
  ItemArguments(const KernelCall& call, SeesNull sees_null);

  /// The rows that the function is called for.
  const RowMask& rows() const { return rows_; }
  /// Valid until the next call.
  Items at(size_t row);

 private:
  Item encode(size_t index, size_t row);

  const KernelCall& call_;
  RowMask rows_;
  std::vector<ItemWriter> scalars_;
  std::vector<Item> items_;
};

ExprPtr make_item_call(const CallBuilder& call, const DataType& result, ItemRules rules,
                       bool can_fail, Kernel::Body body);

template <class Fn>
ExprPtr on_items(const CallBuilder& call, const DataType& result, Fn fn, ItemRules rules = {}) {
  using Outcome = row_function::Result<std::invoke_result_t<Fn&, ItemWriter&, Items>>;
  return make_item_call(call, result, rules, Outcome::kCanFail, [=](const KernelCall& batch) {
    Fn own = fn;
    ItemArguments args(batch, rules.sees_null);
    ItemOutput out(batch, args.rows());
    args.rows().for_each(
        [&](size_t row) { out.store(row, own(out.fresh_writer(), args.at(row))); });
    return out.finish(false);
  });
}

/// What becomes of a value that meets the members of an array, or the keys of a map.
enum class MemberUse : uint8_t { Sought, Stored };

/// Converts the array or map that is the first argument, and the last argument, so that this is
/// encoded as the array's elements or the map's keys are.
void align_with_members(CallBuilder& call, MemberUse use);

}  // namespace frun
