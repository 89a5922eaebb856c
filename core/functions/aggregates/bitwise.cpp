// BIT_AND, BIT_OR and BIT_XOR. AND is the complement of the OR of the complements, so that all
// three start from zero bits.

#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/definitions.hpp"
#include "core/functions/aggregates/growing_array.hpp"
#include "core/functions/coercion.hpp"

namespace frun {
namespace {

enum class BitFolding : uint8_t { And, Or, Xor };

/// Counting takes 64 times the memory of a value.
constexpr size_t kMaxFoldedBytes = size_t{1} << 20;

/// Eight bits of the result so far. An OR cannot take a delete.
struct FoldedByte {
  uint8_t bits;

  void add(BitFolding folding, uint8_t byte, int64_t weight) {
    bits = folding == BitFolding::Xor ? bits ^ (byte * (weight & 1)) : bits | byte;
  }
  void merge(BitFolding folding, const FoldedByte& other) { add(folding, other.bits, 1); }
  uint8_t value() const { return bits; }
};

/// How many rows have each of eight bits.
struct CountedByte {
  std::array<int64_t, 8> rows;

  void add(BitFolding, uint8_t byte, int64_t weight) {
    for (size_t bit = 0; bit < rows.size(); ++bit) rows[bit] += weight * (byte >> bit & 1);
  }
  void merge(BitFolding, const CountedByte& other) {
    for (size_t bit = 0; bit < rows.size(); ++bit) rows[bit] += other.rows[bit];
  }
  uint8_t value() const {
    uint8_t byte = 0;
    for (size_t bit = 0; bit < rows.size(); ++bit) byte |= int{rows[bit] != 0} << bit;
    return byte;
  }
};

/// Folds the bytes of a binary value, or the low `width` bytes of an integer.
template <class T, class Byte>
struct FoldBits {
  using Input = T;
  static constexpr bool kBinary = std::is_same_v<T, StringRef>;

  struct State {
    int64_t rows;
    /// The lengths are all equal if they have no variance.
    int64_t lengths;
    PackedInt128 squared_lengths;
    GrowingArray<Byte> bytes;
  };

  BitFolding folding;
  size_t width;
  bool is_signed;

  uint8_t flipped() const { return folding == BitFolding::And ? 0xff : 0; }

  void add(State& state, const T& value, int64_t weight, StateHeap& heap) const {
    std::string_view bytes(reinterpret_cast<const char*>(&value), width);
    if constexpr (kBinary) bytes = value.view();
    const auto length = static_cast<int64_t>(bytes.size());
    state.rows += weight;
    state.lengths += length * weight;
    state.squared_lengths += int128{length} * length * weight;
    if (bytes.size() > kMaxFoldedBytes) return;
    Byte* folded = state.bytes.cover(0, static_cast<int>(length), heap);
    for (const char byte : bytes) (folded++)->add(folding, byte ^ flipped(), weight);
  }
  void merge(State& state, const State& other, StateHeap& heap) const {
    state.rows += other.rows;
    state.lengths += other.lengths;
    state.squared_lengths += other.squared_lengths;
    state.bytes.merge(other.bytes, heap,
                      [&](Byte& to, const Byte& from) { to.merge(folding, from); });
  }
  void finish(const State& state, FoldResult result) const {
    if (state.rows <= 0) return;
    const int64_t length = state.lengths / state.rows;
    const std::span<const Byte> folded = state.bytes.cells();
    if (state.lengths != length * state.rows || static_cast<size_t>(length) > folded.size() ||
        state.squared_lengths != int128{length} * state.lengths) {
      return result.overflow();
    }
    if constexpr (kBinary) {
      char* bytes = result.column.allocate(std::max<int64_t>(length, 1));
      for (int64_t i = 0; i < length; ++i)
        bytes[i] = static_cast<char>(folded[i].value() ^ flipped());
      result.set(StringRef({bytes, static_cast<size_t>(length)}));
    } else {
      uint64_t high = 0;
      for (const Byte& byte : folded)
        high = high >> 8 | static_cast<uint64_t>(byte.value() ^ flipped()) << 56;
      const size_t shift = 64 - 8 * width;
      result.set(is_signed ? T{static_cast<int64_t>(high) >> shift}
                           : static_cast<T>(high >> shift));
    }
  }
  void destroy(State& state, StateHeap& heap) const { state.bytes.destroy(heap); }
  void save(const State& state, Packer& out) const {
    out.put(state.rows, state.lengths, int128{state.squared_lengths});
    state.bytes.save(out);
  }
  void restore(State& state, Unpacker& in, StateHeap& heap) const {
    state = {in.take<int64_t>(), in.take<int64_t>(), in.take<int128>()};
    state.bytes.restore(in, heap);
  }
};

template <class Byte>
std::unique_ptr<Accumulator> make_bit_fold(BitFolding folding, const DataType& type) {
  if (type.is_binary()) return make_fold(FoldBits<StringRef, Byte>{folding}, type);
  const size_t width = integer_width(type);
  return type.physical() == Physical::Int128
             ? make_fold(FoldBits<int128, Byte>{folding, width, false}, type)
             : make_fold(FoldBits<int64_t, Byte>{folding, width, !type.is_unsigned()}, type);
}

template <BitFolding kFolding>
std::optional<AggregateFunction> bind_bitwise(AggregateRequest& call) {
  if (call.args.size() != 1) return std::nullopt;
  if (call.args[0]->type.id == TypeId::Null) call.args[0] = make_cast(call.args[0], kIntegerType);
  const DataType type = call.args[0]->type;
  if (!type.is_integer() && !type.is_binary()) return std::nullopt;
  return AggregateFunction{
      .type = type,
      .ignores_duplicates = kFolding != BitFolding::Xor,
      .can_fail = type.id == TypeId::Varbinary,
      .fault = named_fault("values of different lengths, or of more than 1 MiB"),
      .make_accumulator = [type](bool append_only) {
        return append_only || kFolding == BitFolding::Xor
                   ? make_bit_fold<FoldedByte>(kFolding, type)
                   : make_bit_fold<CountedByte>(kFolding, type);
      }};
}

}  // namespace

void define_bitwise_aggregates(AggregateDefinitions& definitions) {
  constexpr std::string_view kTakes = "one integer or binary value";
  definitions.push_back(
      {{"bit_and",
        {},
        "(value)",
        "The bitwise AND of integers, or of binary values of one length up to 1 MiB.",
        "BIT_AND(n + 4)",
        "0"},
       kTakes,
       bind_bitwise<BitFolding::And>});
  definitions.push_back({{"bit_or", {}, "(value)", "Their bitwise OR.", "BIT_OR(n)", "7"},
                         kTakes,
                         bind_bitwise<BitFolding::Or>});
  definitions.push_back({{"bit_xor", {}, "(value)", "Their bitwise XOR.", "BIT_XOR(n)", "6"},
                         kTakes,
                         bind_bitwise<BitFolding::Xor>});
}

}  // namespace frun
