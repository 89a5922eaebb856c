#include "transports/file/file_input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

#include "core/connector/registry.hpp"
#include "core/data/error.hpp"
#include "transports/file/file_follower.hpp"
#include "transports/file/input_file.hpp"
#include "transports/file/mapped_reading.hpp"

namespace frun {
namespace {

constexpr const char* kStdinPath = "/dev/stdin";

/// Lets the writer of a pipe run ahead while we hand on what it wrote.
constexpr int kInputPipeBytes = 1 << 20;

struct FileInputOptions {
  /// Only stdin_input leaves it so.
  std::filesystem::path path = kStdinPath;
  bool follow = false;
  size_t buffer_size_bytes = size_t{1} << 20;
};

class FileInput final : public Source {
 public:
  explicit FileInput(FileInputOptions options) : options_(std::move(options)) {}

  SourceInfo info(bool once) const override {
    const bool regular = type() == std::filesystem::file_type::regular;
    SourceInfo info{.positional = regular && (once || !follows()), .is_standard_input = is_stdin()};
    if (regular || !is_stdin()) info.file = options_.path;
    return info;
  }

  std::string preview(size_t limit) const override {
    if (type() != std::filesystem::file_type::regular) return {};
    try {
      const InputFile file = open_file(O_RDONLY);
      std::string head(limit, '\0');
      head.resize(file.read_at(file.position(), head));
      return head;
    } catch (const RunError&) {
      return {};  // `open` reports it.
    }
  }

  void open(bool once) override {
    const bool endless = follows() && !once;
    // While we count as a writer ourselves, a FIFO does not end when the others leave.
    InputFile file = open_file(endless && is_named_fifo() ? O_RDWR : O_RDONLY);
    if (endless && file.is_regular()) {
      follower_.emplace(options_.path, std::move(file), options_.buffer_size_bytes);
      return;
    }
    if (follows() && file.is_regular()) unread_ = file.size();
    fcntl(file.descriptor(), F_SETPIPE_SZ, kInputPipeBytes);  // Harmless where it fails.
    file_ = std::move(file);
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    if (follower_) {
      follower_->run(feed, stop);
      return;
    }
    feed.begin_stream(file_->name());
    if (file_->is_regular()) unread_ -= lend_mapped_file(*file_, unread_, feed, stop);
    if (read_to_end(feed, stop)) feed.end_stream();
  }

 private:
  bool is_stdin() const {
    return options_.path == kStdinPath || options_.path == "/dev/fd/0" ||
           options_.path == "/proc/self/fd/0";
  }
  bool follows() const { return options_.follow && !is_stdin(); }

  std::filesystem::file_type type() const {
    std::error_code ignored;
    return std::filesystem::status(options_.path, ignored).type();
  }

  /// Not so a pipe that is reached through /dev/fd, to which no new writer can come.
  bool is_named_fifo() const {
    std::error_code ignored;
    return std::filesystem::is_fifo(std::filesystem::canonical(options_.path, ignored), ignored);
  }

  InputFile open_file(int access) const {
    // Opening standard input anew would lose its position, and fail for a socket.
    const std::string name = is_stdin() ? "standard input" : options_.path.string();
    return {is_stdin() ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                       : ::open(options_.path.c_str(), access | O_CLOEXEC | O_NONBLOCK),
            name};
  }

  /// False if stopped first.
  bool read_to_end(Feed& feed, const std::stop_token& stop) {
    const Waiter waiter(stop);
    while (unread_ > 0) {
      Waiter::Woken woken = waiter.wait(file_->descriptor(), std::chrono::milliseconds(0));
      if (woken != Waiter::Woken::Readable) {
        feed.report(Progress::AtEnd, 0);
        woken = waiter.wait(file_->descriptor());
      }
      if (woken == Waiter::Woken::Stopped) return false;

      const std::span<char> room = feed.reserve();
      const std::optional<size_t> size =
          file_->read(room.first(std::min({room.size(), options_.buffer_size_bytes, unread_})));
      if (!size) continue;
      if (*size == 0) break;
      feed.commit(*size);
      unread_ -= *size;
    }
    return true;
  }

  FileInputOptions options_;
  /// After `open`, one of these two is set.
  std::optional<InputFile> file_;
  std::optional<FileFollower> follower_;
  size_t unread_ = std::numeric_limits<size_t>::max();
};

}  // namespace

void register_file_inputs(ConnectorRegistry& registry) {
  using Options = FileInputOptions;
  registry.add_input<FileInput>(
      ConnectorSpec<Options>("file_input", "Reads a local file or a FIFO.")
          .required("path", &Options::path, "File to read.")
          .optional("follow", &Options::follow,
                    "Wait for more data at the end, also through rotation and truncation.")
          .optional("buffer_size_bytes", &Options::buffer_size_bytes, "The most bytes in one read.",
                    at_least(1))
          .example("Tail a log", R"({"path": "orders.jsonl", "follow": true})"));
  registry.add_input<FileInput>(ConnectorSpec<Options>("stdin_input", "Reads standard input."));
}

}  // namespace frun
