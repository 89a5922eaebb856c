#include "core/runtime/recovery/input_progress.hpp"

#include <algorithm>

namespace frun {

void InputProgress::advance(const JournalChunk& taken) {
  const ChunkPlace& place = taken.place;
  if (place.cursor) position.cursor = *place.cursor;
  for (const auto& [key, value] : place.notes) {
    if (value.empty()) {
      position.notes.erase(key);
    } else {
      position.notes[key] = value;
    }
  }
  if (place.framer) framer = *place.framer;
  if (place.leaves_stream) position.stream.reset();
  if (place.stream) position.stream = place.stream;

  const auto reach = [this](int32_t partition, int64_t next) {
    int64_t& offset = position.offsets[partition];
    offset = std::max(offset, next);
  };
  const std::vector<InputChunk::Message>& messages = taken.chunk.messages;
  for (size_t i = 0; i < messages.size(); ++i) {
    const auto [partition, offset] = messages[i].position;
    const bool ends_run =
        i + 1 == messages.size() || messages[i + 1].position.partition != partition;
    if (ends_run) reach(partition, offset + 1);
  }
  for (const auto [partition, next] : place.skips) reach(partition, next);

  has_records = has_records || taken.kind != JournalChunk::Kind::PlaceOnly;
  if (place.stream && !place.stream->lines) lines[place.stream->name] = taken.lines_after;
}

InputPosition InputProgress::source_position() const {
  InputPosition whole = position;
  if (whole.stream) whole.stream->framer = framer;
  return whole;
}

}  // namespace frun
