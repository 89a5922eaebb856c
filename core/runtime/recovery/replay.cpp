#include "core/runtime/recovery/replay.hpp"

#include <fmt/core.h>

#include "core/runtime/chunk_feed.hpp"

namespace frun {

Replay::Replay(const Pipeline& pipeline, const Checkpoint& checkpoint, Inputs& inputs,
               const Shutdown& shutdown)
    : pipeline_(pipeline), sources_(inputs), shutdown_(shutdown) {
  for (const Checkpoint::Input& input : checkpoint.inputs) {
    inputs_.push_back({input.progress.framer});
  }
}

bool Replay::load(JournalStep& step, ChunkInput& chunks) {
  for (JournalChunk& taken : step.chunks) {
    Input& input = inputs_[taken.input];
    if (taken.place.framer) {
      input.framer_state = *taken.place.framer;
      input.framer = nullptr;
    }
    if (taken.kind == JournalChunk::Kind::PlaceOnly) continue;
    input.rereads = input.rereads || taken.kind == JournalChunk::Kind::Reread;
    if (input.rereads && !reread(taken)) return false;

    const InputConnector& connector = pipeline_.inputs[taken.input];
    QueuedChunk queued{.records = taken.records};
    try {
      naming_connector(connector.name, [&] { queued.decoder = decoder_for(taken); });
    } catch (const ReadingStopped&) {
      return false;
    }
    queued.chunk = std::move(taken.chunk);
    if (taken.place.stream) {
      queued.stream =
          std::make_shared<InputStream>(InputStream{taken.place.stream->name, taken.lines_before});
    }
    chunks.add(taken.input, connector, taken.starts_midway, std::move(queued));
  }
  return !shutdown_.requested();
}

bool Replay::reread(JournalChunk& taken) {
  std::optional<QueuedChunk> again = sources_.queues().take_chunk(taken.input);
  if (shutdown_.requested()) return false;
  if (again && taken.kind != JournalChunk::Kind::Reread) return true;
  if (again && Fingerprint::of(again->chunk.bytes) == taken.content) {
    taken.chunk = std::move(again->chunk);
    return true;
  }
  const StreamPosition& end = *taken.place.stream;
  throw RunError(fmt::format(
      "connector {}: {} has changed since it was read: bytes {} to {}, from line {}, are {}\n"
      "  hint: put the file back as it was, or pass --fresh to start again from empty",
      pipeline_.inputs[taken.input].name, end.name, end.offset - taken.content.size, end.offset,
      taken.lines_before + 1, again ? "not the same" : "gone"));
}

std::shared_ptr<const Decoder> Replay::decoder_for(const JournalChunk& taken) {
  if (taken.kind == JournalChunk::Kind::CutOff) return cut_off_decoder();
  Input& input = inputs_[taken.input];
  if (!input.framer) {
    input.framer = restored_framer(*pipeline_.inputs[taken.input].format,
                                   sources_.target(taken.input), input.framer_state);
  }
  const std::vector<Envelope> envelopes = unpack_envelopes(taken.chunk);
  for (size_t i = 0; i < taken.chunk.messages.size(); ++i) {
    const std::string_view bytes = taken.chunk.message_bytes(i);
    const bool is_key = !envelopes.empty() && envelopes[i].is_tombstone;
    is_key ? input.framer->observe_key(bytes) : input.framer->observe_message(bytes);
  }
  return input.framer->decoder();
}

}  // namespace frun
