#include "transports/webhook/delivery_log.hpp"

#include <fmt/core.h>

#include "core/connector/fields.hpp"

namespace frun {
namespace {

constexpr uint64_t kFullDeliveryLogBytes = 64 << 10;

}  // namespace

DeliveryLog::DeliveryLog(FileSystem& files, const SinkRecovery& recovery)
    : files_(files), path_(recovery.file), id_(recovery.id) {
  const std::unique_ptr<File> file = files_.open(path_, FileSystem::Mode::Read);
  const std::string bytes = file ? file->read(0, 2 * kFullDeliveryLogBytes) : "";
  for (std::string_view rest = bytes; rest.size() >= sizeof(Mark);
       rest.remove_prefix(sizeof(Mark))) {
    const auto mark = unpack_fields<Mark>(rest);
    if (mark.checksum == checksum_of(mark)) mark_ = mark;
  }
}

void DeliveryLog::seal(uint64_t step) {
  mark_.sealed = step;
  if (!file_ || file_->size() >= kFullDeliveryLogBytes) return start_afresh();
  file_->append(packed_mark());
  file_->sync();
}

void DeliveryLog::confirm() {
  mark_.delivered = mark_.sealed;
  file_->append(packed_mark());
}

uint64_t DeliveryLog::checksum_of(const Mark& mark) const {
  return Fingerprint::of(fmt::format("{} {} {}", id_, mark.delivered, mark.sealed)).hash;
}

std::string DeliveryLog::packed_mark() {
  mark_.checksum = checksum_of(mark_);
  return pack_fields(mark_);
}

void DeliveryLog::start_afresh() {
  const std::filesystem::path draft = path_.string() + ".draft";
  const std::unique_ptr<File> file = files_.open(draft, FileSystem::Mode::AppendPrivate);
  file->truncate(0);
  file->append(packed_mark());
  file->sync();
  files_.rename(draft, path_);
  files_.sync_folder(path_.parent_path());
  file_ = files_.open(path_, FileSystem::Mode::AppendPrivate);
}

}  // namespace frun
