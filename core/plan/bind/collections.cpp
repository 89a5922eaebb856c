#include "core/plan/bind/collections.hpp"

namespace frun::binder {

void align_collections(std::vector<AggregateCall>& calls, const Schema& input) {
  // Each call stores its ties, so their total grows with the square of their number.
  constexpr size_t kMaxTies = 32;
  std::vector<const AggregateCall*> earlier;
  for (AggregateCall& call : calls) {
    if (!call.function.lists_rows || call.distinct) continue;
    for (const AggregateCall* other : earlier) {
      // A NULL would drop the row. An argument can be NULL only outside its own FILTER.
      const size_t tie = other->args[0];
      if (!input[tie].nullable || other->filter == call.filter) call.args.push_back(tie);
    }
    if (earlier.size() < kMaxTies) earlier.push_back(&call);
  }
}

}  // namespace frun::binder
