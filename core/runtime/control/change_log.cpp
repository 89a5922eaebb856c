#include "core/runtime/control/change_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/data/memory.hpp"

namespace frun {

void ChangeLog::Reader::wake() {
  if (std::exchange(asleep, false) && on_ready) on_ready();
}

void ChangeLog::Reader::cut_off(std::string reason) {
  if (end) return;
  end = {Subscription::Event::Kind::Error, std::make_shared<std::string>(std::move(reason))};
  snapshot = nullptr;
  wake();
}

void ChangeLog::join(Reader& reader, std::shared_ptr<const std::vector<SharedText>> snapshot) {
  reader.joined = true;
  reader.snapshot = std::move(snapshot);
  reader.position = first_ + parts_.size();
  readers_.push_back(&reader);
  if (reader.snapshot) reader.wake();
}

void ChangeLog::leave(Reader& reader) {
  std::erase(readers_, &reader);
  trim();
}

void ChangeLog::append(uint64_t step, std::span<const SharedText> parts) {
  constexpr size_t kPartOverhead = sizeof(Part) + 2 * sizeof(std::string);
  const uint64_t start = total_;
  for (const SharedText& text : parts) total_ += text->capacity() + kPartOverhead;
  for (const SharedText& text : parts) parts_.push_back({text, step, start, total_});
  trim();
  for (Reader* reader : readers_) reader->wake();
}

size_t ChangeLog::cut_off_slow_readers(size_t limit) {
  if (bytes() <= limit) return 0;
  const size_t count = std::erase_if(readers_, [&](Reader* reader) {
    const Part* part = part_at(reader->position);
    if (part == nullptr || total_ - part->step_end <= limit) return false;
    reader->cut_off(
        fmt::format("the subscriber fell more than {} behind, and has missed changes; read faster, "
                    "or raise `max_subscriber_bytes`",
                    format_bytes(limit)));
    return true;
  });
  trim();
  return count;
}

void ChangeLog::cut_off_all(const std::string& reason) {
  for (Reader* reader : std::exchange(readers_, {})) reader->cut_off(reason);
  trim();
}

Subscription::Event ChangeLog::next(Reader& reader) {
  using Kind = Subscription::Event::Kind;
  if (reader.snapshot) {
    SharedText text = (*reader.snapshot)[reader.snapshot_parts_read++];
    if (reader.snapshot_parts_read == reader.snapshot->size()) reader.snapshot = nullptr;
    return {Kind::Snapshot, std::move(text)};
  }
  const Part* part = reader.joined ? part_at(reader.position) : nullptr;
  if (part == nullptr) return {};
  Subscription::Event event{Kind::Changes, part->text};
  // Otherwise a large last step would stay until the next one comes.
  if (++reader.position == first_ + parts_.size() && parts_.size() > 1) trim();
  return event;
}

std::optional<uint64_t> ChangeLog::next_step(const Reader& reader) const {
  const Part* part = part_at(reader.position);
  return part == nullptr ? std::nullopt : std::optional(part->step);
}

const ChangeLog::Part* ChangeLog::part_at(uint64_t position) const {
  return position - first_ < parts_.size() ? &parts_[position - first_] : nullptr;
}

void ChangeLog::trim() {
  uint64_t slowest = first_ + parts_.size();
  for (const Reader* reader : readers_) {
    if (reader->position == first_) return;
    slowest = std::min(slowest, reader->position);
  }
  for (; first_ < slowest; ++first_) parts_.pop_front();
}

}  // namespace frun
