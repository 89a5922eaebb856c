#pragma once

#include "core/runtime/chunk_input.hpp"
#include "core/runtime/inputs.hpp"
#include "core/runtime/recovery/journal_reader.hpp"

namespace frun {

/// Turns the journal's steps back into the input that they had, from the journal's own bytes or
/// from sources that reread.
class Replay {
 public:
  /// The arguments must outlive this, and the inputs must have started.
  Replay(const Pipeline& pipeline, const Checkpoint& checkpoint, Inputs& inputs,
         const Shutdown& shutdown);

  /// False if the run is ending. Throws RunError if a source gives other bytes than before.
  bool load(JournalStep& step, ChunkInput& chunks);

 private:
  struct Input {
    std::string framer_state;
    /// Null until it is needed, and after `framer_state` has changed.
    std::unique_ptr<Framer> framer;
    /// Its source gives all further chunks again.
    bool rereads = false;
  };

  /// False if the run is ending.
  bool reread(JournalChunk& taken);
  std::shared_ptr<const Decoder> decoder_for(const JournalChunk& taken);

  const Pipeline& pipeline_;
  Inputs& sources_;
  const Shutdown& shutdown_;
  std::vector<Input> inputs_;
};

}  // namespace frun
