#include "transports/file/file_output_log.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/connector/fields.hpp"

namespace frun {

FileOutputLog::FileOutputLog(const std::filesystem::path& path, const SinkContext& context) {
  FileSystem& files = *context.files;
  const std::string mark = context.recovery ? context.recovery->mark.value_or("") : "";
  if (!mark.empty()) {
    const auto written = unpack_fields<FileMark>(mark);
    if (!written.is_in(files.open(path, FileSystem::Mode::Read).get())) {
      throw RunError(fmt::format(
          "{} no longer holds the {} bytes that earlier runs wrote, so it would lack changes\n"
          "  hint: put the file back, or pass --fresh to start again from empty",
          path.string(), written.size));
    }
    confirmed_ = written.size;
  }
  file_ = files.open(path, FileSystem::Mode::Append);
  lock_ = files.lock(path);
  if (!lock_) throw RunError(fmt::format("another run is writing {}", path.string()));
  unconfirmed_ = file_->size() - confirmed_;
  if (mark.empty()) drop_unconfirmed();
  if (!context.recovery) return;
  reader_ = files.open(path, FileSystem::Mode::Read);
  files.sync_folder(path.parent_path());
}

void FileOutputLog::write(std::string_view bytes) {
  if (unconfirmed_ != 0) {
    const std::string found =
        reader_->read(confirmed_, std::min<uint64_t>(bytes.size(), unconfirmed_));
    const size_t same = std::ranges::mismatch(found, bytes).in1 - found.begin();
    confirmed_ += same;
    unconfirmed_ -= same;
    bytes.remove_prefix(same);
    if (bytes.empty()) return;
    drop_unconfirmed();
  }
  file_->append(bytes);
  confirmed_ += bytes.size();
}

void FileOutputLog::drop_unconfirmed() {
  if (unconfirmed_ != 0) file_->truncate(confirmed_);
  unconfirmed_ = 0;
}

std::string FileOutputLog::checkpoint() {
  sync();
  // From the file's own end, since log rotation may have emptied it while we ran.
  return pack_fields(FileMark::at(reader_.get(), reader_->size()));
}

}  // namespace frun
