#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/connector/column_text.hpp"
#include "core/data/item_cursor.hpp"

// Where the encoders of binary formats take values from. A value in a column and one inside a
// nested value answer the same calls, so one template writes both: `take_null`, and if that gives
// false, one of the others.

namespace frun {

/// A value that is not NULL, in the member that its physical type uses. A nested one is its item.
struct Datum {
  int128 integer = 0;
  double real = 0;
  std::string_view bytes;

  /// `scratch` is as for Item::string.
  static Datum of(const DataType& type, Item item, std::string& scratch);

  /// For a field that holds text: a string as it is, JSON for a nested type, and else as CSV has
  /// it. Valid until `room` changes.
  std::string_view text(const DataType& type, std::string& room) const;
};

/// Whether `members` name each of `fields` fields once, in order, by their `source`.
template <class Member>
bool follow_field_order(const std::vector<Member>& members, size_t fields) {
  size_t next = 0;
  return members.size() == fields && std::ranges::all_of(members, [&](const Member& member) {
           return member.source == next++;
         });
}

/// The items of one nested value after another.
class ItemSource : public ItemCursor {
 public:
  void start(Item item) { ItemCursor::start(item, room_); }

  /// Valid until the next string is taken.
  [[gnu::always_inline]] std::string_view take_bytes() { return take_string(unescaped_); }
  Datum take_datum(const DataType& type) { return Datum::of(type, take(), unescaped_); }
  ItemSource& nested() { return *this; }

  /// Takes a ROW. Calls `take_field(member)` for each of `members`, at the field that is its
  /// `source`. `in_order` is what `follow_field_order` says of them.
  template <class Member, class Take>
  [[gnu::always_inline]] void take_row(const std::vector<Member>& members, bool in_order,
                                       Take take_field) {
    enter_list();
    const size_t first = in_order ? 0 : find_fields();
    for (const Member& member : members) {
      if (!in_order) move_to(places_[first + member.source]);
      take_field(member);
    }
    if (!in_order) {
      move_to(places_.back());
      places_.resize(first);
    }
    leave_list();
  }

 private:
  /// Adds the places of a ROW's fields and of its end, and gives the index of the first.
  size_t find_fields();

  std::string room_;
  std::string unescaped_;
  /// Of the open ROWs that are taken out of order.
  std::vector<const char*> places_;
};

/// One row of a column.
struct CellSource {
  const ColumnText& column;
  size_t row;
  ItemSource& items;

  bool take_null() const { return column.is_null(row); }
  bool take_boolean() const { return column.value<bool>(row); }
  int64_t take_int64() const { return column.value<int64_t>(row); }
  double take_real() const { return column.value<double>(row); }
  std::string_view take_bytes() const { return column.value<StringRef>(row).view(); }
  Datum take_datum(const DataType& type) const;
  ItemSource& nested() const {
    items.start(Item(take_bytes()));
    return items;
  }
};

/// As std::copy, but with no call and few branches for the usual sizes.
[[gnu::always_inline]] inline char* copy_value_bytes(std::string_view bytes, char* out) {
  const size_t size = bytes.size();
  const auto copy = [&](size_t at, size_t width) { std::memcpy(out + at, &bytes[at], width); };
  if (size >= 4 && size <= 16) {
    const size_t second = size / 8 * 4;
    for (const size_t at : {size_t{0}, second, size - 4 - second, size - 4}) copy(at, 4);
  } else if (size > 16 && size <= 32) {
    copy(0, 16);
    copy(size - 16, 16);
  } else if (size != 0) {
    copy(0, size);
  }
  return out + size;
}

}  // namespace frun
