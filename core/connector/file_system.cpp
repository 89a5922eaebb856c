#include "core/connector/file_system.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/connector/descriptor.hpp"
#include "core/data/error.hpp"

namespace frun {
namespace {

class LocalFile final : public File {
 public:
  LocalFile(Descriptor descriptor, std::string name)
      : descriptor_(std::move(descriptor)), name_(std::move(name)) {}

  uint64_t size() const override {
    struct stat status = {};
    if (fstat(descriptor_.get(), &status) != 0) throw_system_error("cannot read " + name_);
    return status.st_size;
  }

  size_t read_at(uint64_t offset, std::span<char> bytes) const override {
    size_t filled = 0;
    while (filled < bytes.size()) {
      const ssize_t size = TEMP_FAILURE_RETRY(
          pread(descriptor_.get(), bytes.data() + filled, bytes.size() - filled, offset + filled));
      if (size < 0) throw_system_error("cannot read " + name_);
      if (size == 0) break;
      filled += size;
    }
    return filled;
  }

  void append(std::string_view bytes) override {
    // The disk is set to work after this many bytes, so that a sync finds little to do.
    constexpr size_t kWritebackBytes = size_t{16} << 20;
    unsynced_ += bytes.size();
    while (!bytes.empty()) {
      const ssize_t size = TEMP_FAILURE_RETRY(write(descriptor_.get(), bytes.data(), bytes.size()));
      if (size < 0) fail_writing();
      bytes.remove_prefix(size);
    }
    if (unsynced_ < kWritebackBytes) return;
    sync_file_range(descriptor_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);  // `sync` reports any failure.
    unsynced_ = 0;
  }

  void truncate(uint64_t size) override {
    if (ftruncate(descriptor_.get(), static_cast<off_t>(size)) != 0) fail_writing();
  }

  void sync() override {
    unsynced_ = 0;
    // A pipe or a device has nothing to sync.
    if (fdatasync(descriptor_.get()) != 0 && errno != EINVAL) fail_writing();
  }

  void release_cache(uint64_t size) override {
    // The page that the next append goes to must stay, or it would be read back.
    constexpr uint64_t kReleasedTogether = uint64_t{2} << 20;
    const uint64_t end = size / kReleasedTogether * kReleasedTogether;
    if (end <= released_) return;
    posix_fadvise(descriptor_.get(), static_cast<off_t>(released_),
                  static_cast<off_t>(end - released_), POSIX_FADV_DONTNEED);
    released_ = end;
  }

 private:
  [[noreturn]] void fail_writing() const { throw_system_error("cannot write " + name_); }

  Descriptor descriptor_;
  std::string name_;
  size_t unsynced_ = 0;
  uint64_t released_ = 0;
};

class LocalFileSystem final : public FileSystem {
 public:
  using Path = std::filesystem::path;

  std::unique_ptr<File> open(const Path& path, Mode mode) override {
    if (mode != Mode::Read) {
      return std::make_unique<LocalFile>(create(path, mode == Mode::Append ? 0666 : 0600), path);
    }
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file && errno == ENOENT) return nullptr;
    if (!file) throw_system_error("cannot read " + path.string());
    return std::make_unique<LocalFile>(std::move(file), path);
  }

  std::unique_ptr<File> lock(const Path& path) override {
    Descriptor file = create(path, 0600);
    // Unlike flock, this is not handed on to the process that writes a snapshot.
    const struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (fcntl(file.get(), F_SETLK, &whole) == 0) {
      return std::make_unique<LocalFile>(std::move(file), path);
    }
    if (errno == EACCES || errno == EAGAIN) return nullptr;
    throw_system_error("cannot lock " + path.string());
  }

  void rename(const Path& from, const Path& to) override {
    if (::rename(from.c_str(), to.c_str()) == 0) return;
    throw_system_error("cannot rename " + from.string());
  }

  void remove(const Path& path) override {
    if (unlink(path.c_str()) == 0 || errno == ENOENT) return;
    throw_system_error("cannot remove " + path.string());
  }

  void make_folder(const Path& folder) override {
    std::error_code ignored;
    if (folder.empty() || std::filesystem::is_directory(folder, ignored)) return;
    make_folder(folder.parent_path());
    if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
      throw_system_error("cannot make the folder " + folder.string());
    }
    sync_folder(folder.parent_path());
  }

  std::vector<std::string> list(const Path& folder) override {
    std::error_code error;
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
      names.push_back(entry.path().filename());
    }
    if (error) throw RunError("cannot list " + folder.string() + ": " + error.message());
    return names;
  }

  void sync_folder(const Path& folder) override {
    const Path path = folder.empty() ? "." : folder;
    const Descriptor opened(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    // We may be allowed to write into a folder that we cannot read.
    if (opened ? fsync(opened.get()) == 0 || errno == EINVAL : errno == EACCES) return;
    throw_system_error("cannot write the folder " + path.string());
  }

 private:
  static Descriptor create(const Path& path, mode_t permissions) {
    Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, permissions));
    if (!file) throw_system_error("cannot write " + path.string());
    return file;
  }
};

}  // namespace

std::string File::read(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(read_at(offset, bytes));
  return bytes;
}

FileSystem& local_file_system() {
  static LocalFileSystem files;
  return files;
}

bool is_special_file(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path, ignored);
  return exists(status) && !is_regular_file(status);
}

FileMark FileMark::at(const File* file, uint64_t size) {
  const size_t tail = std::min<uint64_t>(size, StreamPosition::kFingerprintBytes);
  const bool has_tail = file != nullptr && tail != 0;
  return {size, Fingerprint::of(has_tail ? file->read(size - tail, tail) : "")};
}

}  // namespace frun
