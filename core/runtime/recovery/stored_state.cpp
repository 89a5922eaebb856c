#include "core/runtime/recovery/stored_state.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "core/connector/random_id.hpp"
#include "core/plan/stored/stored_plan.hpp"
#include "core/runtime/recovery/connector_changes.hpp"
#include "core/runtime/recovery/journal_reader.hpp"
#include "core/runtime/recovery/replica_folders.hpp"
#include "core/runtime/warnings.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

using StatePart = StateFolder::Part;

constexpr const char* kFreshHint = "--fresh sets the old state aside, and starts again from empty";

}  // namespace

StoredState::StoredState(Pipeline& pipeline, const Plan& fresh, FileSystem& files)
    : pipeline_(pipeline), fresh_(fresh), folder_(files, *pipeline.settings.state_folder) {
  check_replica_count(pipeline.settings, files);
  if (pipeline.settings.fresh) {
    const auto aside = folder_.set_aside();
    if (aside && !pipeline.settings.quiet) {
      warn("the old state was moved to " + aside->string(), pipeline.secrets);
    }
  }
  if (holds_no_step()) {
    start_anew();
    return;
  }
  load_newest();
  try {
    fit_pipeline();
  } catch (const ProgramChanged& change) {
    // A first run that failed before its first step has shown nothing.
    if (last_step_ == 0) {
      folder_.set_aside();
      start_anew();
      return;
    }
    throw DiagnosticError(
        {},
        fmt::format("the state in {} is of another program:\n  {}",
                    pipeline.secrets.redact(folder_.path().string()),
                    absl::StrReplaceAll(pipeline.secrets.redact(change.what()), {{"\n", "\n  "}})),
        kFreshHint);
  }
  // The last process may have died before it synced what we are about to rely on.
  for (const uint64_t generation : folder_.generations(StatePart::Journal)) {
    files.open(folder_.path_of(StatePart::Journal, generation), FileSystem::Mode::Read)->sync();
    last_generation_ = std::max(last_generation_, generation);
  }
  files.sync_folder(folder_.path());
  folder_.prune(checkpoint_);
}

bool StoredState::knows(const OutputConnector& output) const {
  const auto stored = checkpoint_.outputs.find(output.name);
  return stored != checkpoint_.outputs.end() &&
         (!output.send_snapshot || is_unchanged(pipeline_, output, stored->second.signature));
}

bool StoredState::owes_contents(const OutputConnector& output) const {
  return std::ranges::count(checkpoint_.undelivered.contents, output.name) != 0;
}

SinkRecovery StoredState::sink_recovery(const OutputConnector& output) const {
  const uint64_t name = Fingerprint::of(output.name).hash;
  SinkRecovery recovery{.id = fmt::format("feldera-run-{}-{:016x}", checkpoint_.state_id, name),
                        .file = folder_.path() / fmt::format("output-{:016x}", name)};
  if (knows(output)) recovery.mark = checkpoint_.outputs.at(output.name).mark;
  return recovery;
}

bool StoredState::holds_no_step() const {
  if (!folder_.generations(StatePart::Checkpoint).empty()) return false;
  // A first run takes no step before its first checkpoint, so its journal has only its start.
  const auto is_later = [](uint64_t generation) { return generation > 1; };
  const std::set<uint64_t> journals = folder_.generations(StatePart::Journal);
  if (std::ranges::any_of(journals, is_later) ||
      std::ranges::any_of(folder_.generations(StatePart::Snapshot), is_later)) {
    return false;
  }
  if (journals.empty()) return true;
  BlockReader journal(folder_.files(), folder_.path_of(StatePart::Journal, *journals.begin()));
  return journal.next() && journal.next() && journal.at_end();
}

void StoredState::load_newest() {
  const std::set<uint64_t> generations = folder_.generations(StatePart::Checkpoint);
  const std::string folder = folder_.path().string();
  std::string damage;
  for (auto generation = generations.rbegin(); generation != generations.rend(); ++generation) {
    try {
      load(*generation);
    } catch (const StateDamaged& error) {
      if (!damage.ends_with(error.what())) damage += fmt::format("\n  {}", error.what());
      if (*generation == checkpoint_.oldest_kept) break;
      continue;
    }
    last_generation_ = *generations.rbegin();
    if (damage.empty()) return;
    warn(fmt::format("the state in {} is damaged; going on from an earlier snapshot{}", folder,
                     damage),
         pipeline_.secrets);
    return;
  }
  throw RunError(fmt::format(
      "the state in {} is damaged, and cannot be recovered:{}\n  hint: restore the folder, or {}",
      folder, generations.empty() ? "\n  its checkpoints are missing" : damage, kFreshHint));
}

void StoredState::load(uint64_t generation) {
  checkpoint_ = folder_.read_checkpoint(generation);
  folder_.read_snapshot(checkpoint_).verify(checkpoint_.snapshot_bytes);
  scan_journal();
  // Every checkpoint has a journal, which says up to which step outputs may have got.
  const uint64_t newest = *folder_.generations(StatePart::Checkpoint).rbegin();
  BlockReader(folder_.files(), folder_.path_of(StatePart::Journal, newest));
}

void StoredState::scan_journal() {
  last_step_ = checkpoint_.step;
  progress_.clear();
  for (const Checkpoint::Input& input : checkpoint_.inputs) progress_.push_back(input.progress);
  resumptions_.assign(progress_.size(), {});
  buffers_ = {checkpoint_.undelivered.buffers.begin(), checkpoint_.undelivered.buffers.end()};

  JournalReader journal(folder_, checkpoint_);
  while (std::optional<JournalStep> step = journal.next()) {
    last_step_ = step->number;
    buffers_.insert(step->held_outputs.begin(), step->held_outputs.end());
    for (JournalChunk& taken : step->chunks) {
      InputProgress& progress = progress_.at(taken.input);
      InputResumption& resumption = resumptions_[taken.input];
      const bool begins_rereading =
          resumption.rereads.empty() && taken.kind == JournalChunk::Kind::Reread;
      if (begins_rereading) resumption.progress = progress;
      progress.advance(taken);
      if (!begins_rereading && resumption.rereads.empty()) continue;
      if (taken.kind != JournalChunk::Kind::Reread) taken.content.size = taken.chunk.bytes.size();
      taken.chunk = {};
      resumption.rereads.push_back(std::move(taken));
    }
  }
  for (size_t input = 0; input < progress_.size(); ++input) {
    if (resumptions_[input].rereads.empty()) resumptions_[input].progress = progress_[input];
  }
}

void StoredState::fit_pipeline() {
  std::string differences;
  try {
    resumed_plan_ = resume_plan(checkpoint_.plan, pipeline_.program, fresh_);
  } catch (const ProgramChanged& change) {
    differences = change.what();
  }
  for (const std::string& line : connector_changes(checkpoint_, pipeline_, plan())) {
    differences += (differences.empty() ? "" : "\n") + line;
  }
  if (!differences.empty()) throw ProgramChanged(differences);

  std::vector<InputConnector> inputs;
  for (const Checkpoint::Input& stored : checkpoint_.inputs) {
    const auto input = std::ranges::find(pipeline_.inputs, stored.name, &InputConnector::name);
    inputs.push_back(std::move(*input));
  }
  pipeline_.inputs = std::move(inputs);
}

void StoredState::start_anew() {
  is_new_ = true;
  resumed_plan_.reset();
  last_generation_ = 0;
  buffers_.clear();
  checkpoint_ = {.state_id = random_hex(32)};
  checkpoint_.inputs.resize(pipeline_.inputs.size());
  progress_.assign(pipeline_.inputs.size(), {});
  resumptions_.assign(pipeline_.inputs.size(), {});
}

}  // namespace frun
