// MIN and MAX: one value for each group where rows are only added, else every distinct value.

#include <absl/container/btree_map.h>

#include "core/functions/aggregates/accumulator.hpp"
#include "core/functions/aggregates/definitions.hpp"

namespace frun {
namespace {

/// A value that state keeps, aligned to 8 bytes, with its own copy of a long string.
template <class T>
class KeptValue {
 public:
  KeptValue(const T& value, StateHeap& heap) {
    T kept = value;
    if constexpr (std::is_same_v<T, StringRef>) kept = heap.copy(value);
    std::memcpy(words_.data(), &kept, sizeof kept);
  }
  T get() const {
    T value;
    std::memcpy(static_cast<void*>(&value), words_.data(), sizeof value);
    return value;
  }
  void release(StateHeap& heap) const {
    if constexpr (std::is_same_v<T, StringRef>) heap.release(get());
  }

 private:
  std::array<uint64_t, (sizeof(T) + 7) / 8> words_{};
};

template <class T, bool kMax>
struct RunningExtreme {
  using Input = T;
  struct State {
    KeptValue<T> best;
    bool has_value;
  };

  void add(State& state, const T& value, int64_t /*weight*/, StateHeap& heap) const {
    const T best = state.best.get();
    if (state.has_value && !(kMax ? sql_less(best, value) : sql_less(value, best))) return;
    state.best.release(heap);
    state = {{value, heap}, true};
  }
  void merge(State& state, const State& other, StateHeap& heap) const {
    if (other.has_value) add(state, other.best.get(), 1, heap);
  }
  void finish(const State& state, FoldResult result) const {
    if (state.has_value) result.set(state.best.get());
  }
  void destroy(State& state, StateHeap& heap) const { state.best.release(heap); }
};

template <class T>
struct RetractableExtreme {
  struct Less {
    bool operator()(const T& a, const T& b) const { return sql_less(a, b); }
  };
  using Counts = absl::btree_map<T, int64_t, Less>;

  using Input = T;
  /// Most groups of a large view have one value, which needs no tree. It is never in `others`,
  /// and never NaN, so `==` finds it.
  struct State {
    KeptValue<T> first;
    int64_t first_count;
    Counts* others;
  };

  bool is_max;

  void add(State& state, const T& value, int64_t weight, StateHeap& heap) const {
    if (state.first_count != 0 && state.first.get() == value) {
      state.first_count += weight;
      if (state.first_count == 0) state.first.release(heap);
    } else if (state.first_count == 0 && state.others == nullptr && value == value) {
      state = {{value, heap}, weight, nullptr};
    } else {
      add_to_others(state, value, weight, heap);
    }
  }
  void finish(const State& state, FoldResult result) const {
    if (state.first_count != 0) result.set(state.first.get());
    if (state.others == nullptr) return;
    const T& other = is_max ? state.others->rbegin()->first : state.others->begin()->first;
    if (state.first_count == 0 || sql_less(state.first.get(), other) == is_max) result.set(other);
  }
  void destroy(State& state, StateHeap& /*heap*/) const { delete state.others; }

  static void add_to_others(State& state, const T& value, int64_t weight, StateHeap& heap) {
    if (state.others == nullptr) state.others = new Counts();
    const auto place = state.others->lower_bound(value);
    if (place == state.others->end() || sql_less(value, place->first)) {
      state.others->emplace_hint(place, KeptValue<T>(value, heap).get(), weight);
    } else if ((place->second += weight) == 0) {
      if constexpr (std::is_same_v<T, StringRef>) heap.release(place->first);
      state.others->erase(place);
      if (state.others->empty()) delete std::exchange(state.others, nullptr);
    }
  }
};

template <bool kMax>
std::optional<AggregateFunction> resolve_extreme(std::span<const DataType> args) {
  if (args.size() != 1) return std::nullopt;
  const auto make = [type = args[0]](bool append_only) {
    return with_physical(type.physical(), [&]<class T>() {
      return append_only ? make_fold(RunningExtreme<T, kMax>(), type)
                         : make_fold(RetractableExtreme<T>{kMax}, type);
    });
  };
  return AggregateFunction{
      .type = args[0], .ignores_duplicates = true, .keeps_values = true, .make_accumulator = make};
}

}  // namespace

void define_extreme_aggregates(AggregateDefinitions& definitions) {
  definitions.push_back({"min", "one value", "The least value.", resolve_extreme<false>});
  definitions.push_back({"max", "one value", "The greatest value.", resolve_extreme<true>});
}

}  // namespace frun
