#include "core/runtime/recovery/journal_reader.hpp"

#include <fmt/core.h>

#include "core/connector/fields.hpp"

namespace frun {
namespace {

bool take_journal_tag(FieldReader& fields, uint8_t tag) {
  if (fields.at_end() || FieldReader(fields).next<uint8_t>() != tag) return false;
  fields.next<uint8_t>();
  return true;
}

}  // namespace

JournalReader::JournalReader(const StateFolder& folder, const Checkpoint& checkpoint)
    : folder_(folder),
      checkpoint_(checkpoint),
      generations_(folder.generations(StateFolder::Part::Journal)),
      last_step_(checkpoint.step) {
  generations_.erase(generations_.begin(), generations_.lower_bound(checkpoint.generation));
  generations_.insert(checkpoint.generation);
}

std::optional<JournalStep> JournalReader::next() {
  while (reader_ || open_next_journal()) {
    if (const std::optional<BlockReader::Block> block = reader_->next()) {
      FieldReader fields(block->payload);
      auto step = fields.next<JournalStep>();
      if (step.number != ++last_step_) reader_->fail();
      for (JournalChunk& taken : step.chunks) taken.chunk.owner = block->owner;
      if (take_journal_tag(fields, JournalStep::kHeldOutputsTag)) fields.get(step.held_outputs);
      if (take_journal_tag(fields, JournalStep::kPeersTag)) step.peers = fields.next<PeerTurn>();
      if (fields.at_end()) return step;
      step.ingress = fields.next<JournalIngress>();
      for (JournalRequest& request : step.ingress->requests) request.body.owner = block->owner;
      return step;
    }
    if (reader_->largest_later_note() > last_step_) reader_->fail();
    reader_.reset();
  }
  return std::nullopt;
}

bool JournalReader::open_next_journal() {
  constexpr StateFolder::Part kJournal = StateFolder::Part::Journal;
  if (generations_.empty()) return false;
  const uint64_t generation = generations_.extract(generations_.begin()).value();
  const std::filesystem::path path = folder_.path_of(kJournal, generation);
  reader_.emplace(folder_.files(), path);
  if (!reader_->read_label(StateFolder::label(kJournal, generation, checkpoint_.state_id))) {
    reader_->fail();
  }
  const uint64_t follows = reader_->expect().note;
  if (follows == last_step_) return true;
  throw StateDamaged(fmt::format("{} follows step {}, but what precedes it ends at step {}",
                                 path.filename().string(), follows, last_step_));
}

}  // namespace frun
