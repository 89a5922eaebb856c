#include "tests/unit/recovery/faulty_file_system.hpp"

#include <utility>

#include "core/data/error.hpp"

namespace frun {

class FaultyFileSystem::OpenFile final : public File {
 public:
  OpenFile(FaultyFileSystem& files, std::shared_ptr<Inode> inode)
      : files_(files), inode_(std::move(inode)) {}

  uint64_t size() const override {
    const std::lock_guard lock(files_.mutex_);
    return inode_->bytes.size();
  }
  size_t read_at(uint64_t offset, std::span<char> bytes) const override {
    const std::lock_guard lock(files_.mutex_);
    if (offset >= inode_->bytes.size()) return 0;
    return inode_->bytes.copy(bytes.data(), bytes.size(), offset);
  }
  void append(std::string_view bytes) override {
    const std::lock_guard lock(files_.mutex_);
    if (files_.fault_at_ == files_.changes_) inode_->bytes += bytes.substr(0, bytes.size() / 2);
    files_.check(true);
    inode_->bytes += bytes;
  }
  void truncate(uint64_t size) override {
    const std::lock_guard lock(files_.mutex_);
    files_.check(false);
    inode_->bytes.resize(size);
  }
  void sync() override {
    const std::lock_guard lock(files_.mutex_);
    files_.check(false);
    inode_->synced = inode_->bytes;
  }

 private:
  FaultyFileSystem& files_;
  std::shared_ptr<Inode> inode_;
};

void FaultyFileSystem::fail_at(size_t change, Fault fault) {
  changes_ = 0;
  fault_at_ = change;
  fault_ = fault;
}

bool FaultyFileSystem::heal() { return changes_ > std::exchange(fault_at_, std::nullopt); }

void FaultyFileSystem::lose_power(bool names) {
  if (names) names_ = synced_names_;
  for (auto& [path, inode] : names_) inode->bytes = inode->synced;
}

std::string FaultyFileSystem::contents(const Path& path) {
  return names_.contains(path) ? names_[path]->bytes : "";
}

std::unique_ptr<File> FaultyFileSystem::open(const Path& path, Mode mode) {
  const std::lock_guard lock(mutex_);
  if (!names_.contains(path)) {
    if (mode == Mode::Read) return nullptr;
    check(true);
    names_[path] = std::make_shared<Inode>();
  }
  return std::make_unique<OpenFile>(*this, names_[path]);
}

void FaultyFileSystem::rename(const Path& from, const Path& to) {
  const std::lock_guard lock(mutex_);
  check(false);
  names_[to] = names_.at(from);
  names_.erase(from);
}

void FaultyFileSystem::remove(const Path& path) {
  const std::lock_guard lock(mutex_);
  check(false);
  names_.erase(path);
}

std::vector<std::string> FaultyFileSystem::list(const Path& folder) {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> names;
  for (const auto& [path, inode] : names_) {
    if (path.parent_path() == folder) names.push_back(path.filename());
  }
  return names;
}

void FaultyFileSystem::sync_folder(const Path& folder) {
  const std::lock_guard lock(mutex_);
  check(false);
  const auto is_inside = [&](const auto& entry) { return entry.first.parent_path() == folder; };
  std::erase_if(synced_names_, is_inside);
  for (const auto& entry : names_) {
    if (is_inside(entry)) synced_names_.insert(entry);
  }
}

bool FaultyFileSystem::fails(bool needs_room) {
  const size_t change = changes_++;
  if (!fault_at_ || change < *fault_at_) return false;
  return change == *fault_at_ || fault_ == Fault::Crash ||
         (fault_ == Fault::DiskFull && needs_room);
}

void FaultyFileSystem::check(bool needs_room) {
  if (fails(needs_room)) throw RunError("injected fault");
}

}  // namespace frun
