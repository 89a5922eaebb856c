#pragma once

#include <memory>

#include "core/connector/sink.hpp"

namespace frun {

/// Remembers, in a file beside the state, which steps a sink has delivered, and which it was about
/// to. Steps are grouped by timing, so only this lets a later run make the same batches again.
///
/// The file is a series of checksummed marks, of which the last whole one counts. Without any, all
/// steps since the snapshot are sent again.
class DeliveryLog {
 public:
  DeliveryLog(FileSystem& files, const SinkRecovery& recovery);

  /// The last step that has been delivered whole, or 0.
  uint64_t delivered() const { return mark_.delivered; }
  /// The end of the last group, which is `delivered` once that has arrived.
  uint64_t sealed() const { return mark_.sealed; }

  /// The group after `delivered` ends with `step`. Returns once that is durable.
  void seal(uint64_t step);
  /// That group has arrived. If a crash loses this, it is sent again as it was.
  void confirm();

 private:
  struct Mark {
    uint64_t delivered = 0;
    uint64_t sealed = 0;
    uint64_t checksum = 0;

    static auto fields(auto& self) { return std::tie(self.delivered, self.sealed, self.checksum); }
  };

  /// A mark of other state does not pass.
  uint64_t checksum_of(const Mark& mark) const;
  std::string packed_mark();
  /// Replaces the file with one that holds only the mark.
  void start_afresh();

  FileSystem& files_;
  std::filesystem::path path_;
  std::string id_;
  Mark mark_;
  /// Null until the first mark of this run, since the old file may end in a part of one.
  std::unique_ptr<File> file_;
};

}  // namespace frun
