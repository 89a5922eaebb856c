#pragma once

#include <algorithm>
#include <optional>
#include <tuple>
#include <type_traits>

#include "core/functions/kernel.hpp"

// Turns a function of one row into a loop over a batch. The function sees no NULL.
//
// It takes bool, int64_t, int128, double, StringRef or std::string_view, as its arguments are
// stored; int128 also takes what is stored in 64 bits. It gives one of those, or a std::optional
// for NULL, either perhaps as Checked. A string that it gives is part of an argument, unless it
// takes an empty StringBuffer first: then the string is copied.
//
// A result is brought to its SQL type afterwards: a REAL is rounded, and if the call can fail, a
// value outside its type's range is an overflow.

namespace frun {

/// A value, or why there is none.
template <class T>
struct Checked {
  T value{};
  Fault fault = Fault::Overflow;
  bool failed = false;

  template <std::convertible_to<T> U>
  Checked(U result) : value(result) {}
  Checked(Fault reason) : fault(reason), failed(true) {}
  Checked(T result, bool overflowed) : value(result), failed(overflowed) {}
};

template <class T>
Checked<T> value_or_fault(const std::optional<T>& result, Fault fault = Fault::Overflow) {
  return result ? Checked<T>(*result) : Checked<T>(fault);
}

/// A longer result is an overflow.
inline constexpr size_t kMaxStringSize = size_t{1} << 30;

/// Where a function builds its string. The memory serves every row of a batch.
class StringBuffer {
 public:
  /// Room for `size` more bytes, of which `commit` keeps those before `end`.
  char* reserve(size_t size) {
    if (bytes_.size() - size_ < size) bytes_.resize(std::max(2 * bytes_.size(), size_ + size));
    return bytes_.data() + size_;
  }
  void commit(const char* end) { size_ = end - bytes_.data(); }

  /// Does nothing once the string is too long to be a result.
  void append(std::string_view text) {
    if (size_ <= kMaxStringSize) commit(std::copy(text.begin(), text.end(), reserve(text.size())));
  }
  void fill(size_t count, char c) { commit(std::fill_n(reserve(count), count, c)); }
  void truncate(size_t size) { size_ = size; }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::string bytes_;
  size_t size_ = 0;
};

/// The result of a call in the making. Rows that are not `live` at the end are NULL.
class RowOutput {
 public:
  RowOutput(const KernelCall& call, Physical stored, const RowMask& rows)
      : column(stored, call.size), live(rows), call_(call) {}

  size_t size() const { return call_.size; }
  void fail(size_t row, Fault fault);
  /// Stores a copy of `text`.
  void set_string(size_t row, std::string_view text) {
    text.size() > kMaxStringSize ? fail(row, Fault::Overflow) : column.set_string(row, text);
  }
  /// For a loop that fills the slots of all rows, live or not.
  template <class T>
  T* every_slot() {
    every_slot_written_ = true;
    return column.values<T>();
  }
  /// The column, in the physical form of the call's type.
  Column finish(bool check_range);

  ColumnBuilder column;
  RowMask live;

 private:
  template <class T>
  void fail_outside(const ExactRange& range);

  const KernelCall& call_;
  bool every_slot_written_ = false;
};

/// The values that `type` holds, if it is stored as an integer.
ExactRange stored_range(const DataType& type);

/// An Int64 column as Int128.
Column widen(const Column& column, size_t size);

namespace row_function {

template <class T>
using Slot = std::conditional_t<std::is_same_v<T, std::string_view>, StringRef, T>;

template <class T>
constexpr Physical physical_of() {
  static_assert(sizeof(T) != sizeof(int), "every integer is an int64_t");
  if (std::is_same_v<T, bool>) return Physical::Bool;
  if (std::is_same_v<T, int64_t>) return Physical::Int64;
  if (std::is_same_v<T, int128>) return Physical::Int128;
  return std::is_same_v<T, double> ? Physical::Double : Physical::String;
}

template <class T>
struct Result {
  using Plain = T;
  static constexpr bool kCanFail = false;
  static constexpr bool kNullable = false;
};
template <class T>
struct Result<std::optional<T>> : Result<T> {
  static constexpr bool kNullable = true;
};
template <class T>
struct Result<Checked<T>> : Result<T> {
  static constexpr bool kCanFail = true;
};

template <class In>
decltype(auto) argument(const Slot<In>& slot) {
  if constexpr (std::is_same_v<In, std::string_view>) {
    return slot.view();
  } else {
    return slot;
  }
}

template <bool kCopies, class T>
[[gnu::always_inline]] inline void store(RowOutput& out, size_t row, const T& result) {
  if constexpr (Result<T>::kCanFail) {
    result.failed ? out.fail(row, result.fault) : store<kCopies>(out, row, result.value);
  } else if constexpr (Result<T>::kNullable) {
    result ? store<kCopies>(out, row, *result) : out.live.reset(row);
  } else if constexpr (kCopies) {
    out.set_string(row, result);
  } else {
    out.column.set(row, Slot<T>(result));
  }
}

/// Reads like an array whose elements are all the same.
template <class T>
struct Repeated {
  T value;
  T operator[](size_t /*row*/) const { return value; }
};

/// A loop without branches, which the compiler can vectorize. False if any row faulted.
template <class Fn, class Out, class... Reader>
bool fill_every_slot(Fn fn, Out* __restrict slots, size_t size, Reader... in) {
  uint8_t failed = 0;
  for (size_t row = 0; row < size; ++row) {
    const Checked<Out> result = fn(in[row]...);
    failed |= static_cast<uint8_t>(result.failed);
    if constexpr (std::is_same_v<Out, double>) {
      slots[row] = canonical(result.value);
    } else {
      slots[row] = result.value;
    }
  }
  return failed == 0;
}

template <bool kBuffered, class R, class... In>
struct Loop {
  using Out = typename Result<R>::Plain;
  static constexpr bool kCanFail = Result<R>::kCanFail;
  static constexpr bool kNullable = Result<R>::kNullable;
  static constexpr bool kBorrows = physical_of<Out>() == Physical::String && !kBuffered;
  static constexpr std::array<Physical, sizeof...(In)> kTakes{physical_of<In>()...};

  template <class Fn>
  static void run(Fn fn, std::span<const Column> args, RowOutput& out) {
    // Functions of one or two machine words are cheap, and safe on any value of their types.
    if constexpr (sizeof...(In) <= 2 && !kNullable && std::is_arithmetic_v<Out> &&
                  ((sizeof(In) <= 8) && ...)) {
      if (2 * out.live.count() >= out.size() && run_dense<In...>(fn, args, out)) return;
    }
    run_sparse(fn, args, out, std::index_sequence_for<In...>());
  }

  template <class A>
  static bool run_dense(auto& fn, std::span<const Column> args, RowOutput& out) {
    return !args[0].is_constant() &&
           fill_every_slot(fn, out.every_slot<Out>(), out.size(), args[0].values<A>());
  }

  template <class A, class B>
  static bool run_dense(auto& fn, std::span<const Column> args, RowOutput& out) {
    const A* a = args[0].values<A>();
    const B* b = args[1].values<B>();
    Out* slots = out.every_slot<Out>();
    if (args[0].is_constant()) {
      return !args[1].is_constant() && fill_every_slot(fn, slots, out.size(), Repeated<A>{*a}, b);
    }
    if (args[1].is_constant()) return fill_every_slot(fn, slots, out.size(), a, Repeated<B>{*b});
    return fill_every_slot(fn, slots, out.size(), a, b);
  }

  template <class Fn, size_t... kIndex>
  [[gnu::flatten]] static void run_sparse(Fn& fn, std::span<const Column> args, RowOutput& out,
                                          std::index_sequence<kIndex...> /*indexes*/) {
    std::conditional_t<kBuffered, StringBuffer, std::monostate> buffer;
    out.live.for_each([&, ... in = args[kIndex].view<Slot<In>>()](size_t row) {
      if constexpr (kBuffered) {
        buffer.truncate(0);
        store<true>(out, row, fn(buffer, argument<In>(in[row])...));
      } else {
        store<false>(out, row, fn(argument<In>(in[row])...));
      }
    });
  }
};

template <class R, class... In>
Loop<false, R, std::decay_t<In>...> loop_of(std::function<R(In...)>);
template <class R, class... In>
Loop<true, R, std::decay_t<In>...> loop_of(std::function<R(StringBuffer&, In...)>);

}  // namespace row_function

/// The loop for a function of one row. `run` works on its own copy of the function, which may
/// therefore be mutable.
template <class Fn>
using Vectorized = decltype(row_function::loop_of(std::function(std::declval<Fn>())));

}  // namespace frun
