#include "core/runtime/step_growth.hpp"

#include <algorithm>
#include <limits>

#include "core/connector/generator.hpp"
#include "core/runtime/circuit.hpp"

namespace frun {
namespace {

/// Computing a byte of a result again costs about what reading a few bytes of input does.
constexpr size_t kInputPerReplacedByte = 32;
constexpr size_t kInputPerStateByte = 4;
constexpr size_t kStepsInMemoryLimit = 32;

size_t bytes_in_shares(const StepGrowth::Shares& shares) {
  size_t bytes = 0;
  for (const InputQueues::Share& share : shares) {
    for (const QueuedChunk& chunk : share.chunks) bytes += chunk.step_bytes();
  }
  return bytes;
}

}  // namespace

bool StepGrowth::suits(const Pipeline& pipeline, const Plan& plan) {
  const auto has_say = [&](const InputConnector& input) {
    // A generator's options say how large its steps are.
    return dynamic_cast<const Generator*>(input.source.get()) != nullptr || input.max_batch_size ||
           input.max_queued_records || input.max_queued_bytes || plan.tables[input.table].has_lanes;
  };
  return !pipeline.settings.http && !pipeline.settings.state_folder &&
         std::ranges::none_of(pipeline.inputs, has_say);
}

StepGrowth::StepGrowth(Circuit& circuit, InputQueues& queues, size_t max_memory)
    : circuit_(circuit),
      queues_(queues),
      max_bytes_(max_memory == 0 ? std::numeric_limits<size_t>::max()
                                 : max_memory / kStepsInMemoryLimit) {
  circuit.watch_replacements(*this);
}

void StepGrowth::extend(Shares& shares) {
  const size_t bytes = retracted_bytes_.exchange(0);
  const size_t rows = retracted_rows_.exchange(0);
  const size_t inserted = inserted_rows_.exchange(0);
  if (rows == 0) return;
  // A row that is only deleted costs the same in a step of any size.
  const size_t replaced = bytes / rows * std::min(rows, inserted);
  const size_t wanted = std::min(
      {replaced * kInputPerReplacedByte, circuit_.state_bytes() * kInputPerStateByte, max_bytes_});
  const std::vector<std::optional<EventTime>> no_times(shares.size());
  size_t added = bytes_in_shares(shares);
  for (size_t total = added; added != 0 && total + added <= wanted; total += added) {
    std::optional<Shares> more = queues_.take(InputQueues::Clock::now(), no_times);
    if (!more) return;
    added = bytes_in_shares(*more);
    for (size_t input = 0; input < shares.size(); ++input) {
      std::ranges::move((*more)[input].chunks, std::back_inserter(shares[input].chunks));
      shares[input].last = (*more)[input].last;
    }
  }
}

void StepGrowth::push(size_t /*port*/, const Batch& batch, const Task& /*task*/) {
  const ColumnView<int64_t> weights = batch.weights.view<int64_t>();
  if (batch.weights.is_constant() && weights[0] > 0) {
    inserted_rows_ += batch.size;
    return;
  }
  const RowMask retracted =
      RowMask::where(batch.size, [&](size_t row) { return weights[row] < 0; });
  size_t bytes = retracted.count() * (batch.columns.size() + 1) * sizeof(int64_t);
  for (const Column& column : batch.columns) {
    if (column.physical() != Physical::String) continue;
    const ColumnView<StringRef> texts = column.view<StringRef>();
    retracted.for_each([&](size_t row) { bytes += texts[row].size(); });
  }
  retracted_bytes_ += bytes;
  retracted_rows_ += retracted.count();
  inserted_rows_ += batch.size - retracted.count();
}

}  // namespace frun
