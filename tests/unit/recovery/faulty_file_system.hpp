#pragma once

#include <map>
#include <mutex>

#include "core/connector/file_system.hpp"

namespace frun {

/// Files in memory, which know what a loss of power would leave of them, and fail on demand.
class FaultyFileSystem final : public FileSystem {
 public:
  using Path = std::filesystem::path;

  enum class Fault : uint8_t {
    Once,      ///< That change fails, and later ones work.
    DiskFull,  ///< From that change on, nothing can be made or written.
    Crash,     ///< From that change on, nothing happens, as if the process had died.
  };

  /// Counts changes (making, writing, truncating, syncing, renaming, removing) from now on. A write
  /// that fails leaves half of its bytes.
  void fail_at(size_t change, Fault fault);
  /// Ends the fault, and says whether it had come.
  bool heal();
  /// Drops all bytes that were not synced, and with `names` such names too.
  void lose_power(bool names);
  std::string contents(const Path& path);

  std::unique_ptr<File> open(const Path& path, Mode mode) override;
  std::unique_ptr<File> lock(const Path& path) override { return open(path, Mode::AppendPrivate); }
  void rename(const Path& from, const Path& to) override;
  void remove(const Path& path) override;
  void make_folder(const Path& /*folder*/) override {}
  std::vector<std::string> list(const Path& folder) override;
  void sync_folder(const Path& folder) override;

 private:
  struct Inode {
    std::string bytes;
    std::string synced;
  };
  using Names = std::map<Path, std::shared_ptr<Inode>>;
  class OpenFile;

  bool fails(bool needs_room);
  void check(bool needs_room);

  std::mutex mutex_;
  Names names_;
  Names synced_names_;
  size_t changes_ = 0;
  std::optional<size_t> fault_at_;
  Fault fault_ = Fault::Once;
};

}  // namespace frun
