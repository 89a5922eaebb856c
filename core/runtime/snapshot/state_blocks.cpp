#include "core/runtime/snapshot/state_blocks.hpp"

#include <fmt/core.h>

#include "core/data/packed_batch.hpp"

namespace frun {
namespace {

constexpr uint32_t kStateVersion = 1;
constexpr size_t kStateWriteBytes = size_t{1} << 20;

template <class Number>
Number read_stored_number(ByteSource& source) {
  Number number = 0;
  source.read({reinterpret_cast<char*>(&number), sizeof number});
  return number;
}

}  // namespace

StateBlockWriter::StateBlockWriter(ByteSink& sink) : sink_(sink) { waiting_.put(kStateVersion); }

void StateBlockWriter::write(std::string_view owner, size_t part, const Batch& rows) {
  if (rows.size == 0) return;
  block_.clear();
  block_.put(StringRef(owner), static_cast<uint32_t>(part));
  pack_batch(rows, block_);

  waiting_.put(uint64_t{block_.bytes().size()});
  waiting_.put_bytes(block_.bytes().data(), block_.bytes().size());
  if (waiting_.bytes().size() < kStateWriteBytes) return;
  sink_.write(waiting_.bytes());
  waiting_.clear();
}

void StateBlockWriter::finish() {
  waiting_.put(uint64_t{0});
  sink_.write(waiting_.bytes());
}

Batch StateBlock::rows() const { return unpack_batch(encoded_rows, memory); }

StateBlockReader::StateBlockReader(ByteSource& source) : source_(source) {
  if (const auto version = read_stored_number<uint32_t>(source); version != kStateVersion) {
    throw RunError(fmt::format("the stored state has version {}, and this release reads version {}",
                               version, kStateVersion));
  }
  next_ = read_block();
}

std::vector<StateBlock> StateBlockReader::read_run(size_t bytes) {
  std::vector<StateBlock> run;
  for (size_t size = 0; next_ && size < bytes; next_ = read_block()) {
    if (!run.empty() && (next_->owner != run[0].owner || next_->part != run[0].part)) break;
    size += run.emplace_back(*std::move(next_)).encoded_rows.size();
  }
  return run;
}

std::optional<StateBlock> StateBlockReader::read_block() {
  const auto size = read_stored_number<uint64_t>(source_);
  if (size == 0) return std::nullopt;
  std::shared_ptr<char[]> memory = std::make_unique_for_overwrite<char[]>(size);
  source_.read({memory.get(), size});
  Unpacker in({memory.get(), size});
  return StateBlock{std::string(in.take<StringRef>().view()), in.take<uint32_t>(),
                    std::move(memory), in.rest()};
}

}  // namespace frun
