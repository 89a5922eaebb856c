#include "transports/file/file_input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "core/connector/registry.hpp"
#include "core/data/error.hpp"
#include "transports/file/file_follower.hpp"
#include "transports/file/glob_follower.hpp"

namespace frun {
namespace {

constexpr const char* kStdinPath = "/dev/stdin";

/// Lets the writer of a pipe run ahead while we hand on what it wrote.
constexpr int kInputPipeBytes = 1 << 20;

struct FileInputOptions : FileReadOptions {
  /// Only stdin_input leaves it so.
  std::filesystem::path path = kStdinPath;
  bool follow = false;
};

class FileInput final : public Source {
 public:
  explicit FileInput(FileInputOptions options) : options_(std::move(options)) {}

  SourceInfo info(bool once) const override {
    const std::optional<FilePattern> pattern = FilePattern::of(options_.path);
    // A followed file may be between two rotations.
    const bool regular = pattern || follower_ || type() == std::filesystem::file_type::regular;
    SourceInfo info{.positional = regular && (once || !follows()),
                    .rereads = regular && !follows() && !is_stdin(),
                    .live = follows() && !once,
                    .is_standard_input = is_stdin(),
                    .is_pipe = !regular};
    if (regular || !is_stdin()) info.file = options_.path;
    if (pattern) info.covers = std::bind_front(&FilePattern::covers, *pattern);
    return info;
  }

  std::string preview(size_t limit) const override {
    try {
      if (const auto pattern = FilePattern::of(options_.path))
        return preview_first(*pattern, limit);
      if (type() != std::filesystem::file_type::regular) return {};
      return preview_file(open_file(O_RDONLY), options_, limit);
    } catch (const RunError&) {
      return {};  // `open` reports it.
    }
  }

  bool share(Replica replica) override {
    if (!FilePattern::of(options_.path)) return false;
    replica_ = replica;
    return true;
  }

  std::string identity() const override {
    if (is_stdin()) return kStdinPath;
    // Folders may be moved, and what was read is checked in any case.
    std::filesystem::path tail;
    for (const auto& part : std::filesystem::absolute(options_.path).lexically_normal()) {
      if (part.empty()) continue;
      tail = tail.native().find_first_of("*?[") == std::string::npos ? part : tail / part;
    }
    return tail;
  }

  void resume(const InputPosition& position) override { position_ = position; }

  void open(bool once) override {
    once_ = once;
    if ((pattern_ = FilePattern::of(options_.path, replica_))) return open_pattern();
    if (follows() && position_ && FileFollower::has_begun(*position_)) {
      follower_.emplace(options_.path, InputFile::open_if_present(options_.path), options_,
                        position_, once);
      return;
    }
    // While we count as a writer ourselves, a FIFO does not end when the others leave.
    InputFile file = open_file(follows() && !once && is_named_fifo() ? O_RDWR : O_RDONLY);
    if (follows() && file.is_regular()) {
      follower_.emplace(options_.path, std::move(file), options_, position_, once);
      return;
    }
    fcntl(file.descriptor(), F_SETPIPE_SZ, kInputPipeBytes);  // Harmless where it fails.
    file_ = std::move(file);
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    if (follower_) return follower_->run(feed, stop);
    if (pattern_) return read_pattern(feed, stop);
    file_->is_regular() ? read_regular_file(feed, stop) : read_pipe(feed, stop);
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

  std::string preview_first(const FilePattern& pattern, size_t limit) const {
    for (const auto& [name, status] : pattern.list()) {
      if (status.size == 0 || !pattern.matches(name)) continue;
      const std::optional<InputFile> file = InputFile::open_if_present(pattern.locate(name));
      if (std::string head = file ? preview_file(*file, options_, limit) : ""; !head.empty()) {
        return head;
      }
    }
    return {};
  }

  void open_pattern() {
    listed_ = pattern_->list();
    if (follows() || (position_ && !position_->notes.empty())) return;
    const auto matches = [&](const FilePattern::File& file) {
      return pattern_->matches(file.name);
    };
    if (std::ranges::none_of(listed_, matches)) {
      throw RunError("there is no file to read in " + options_.path.string());
    }
  }

  void read_pattern(Feed& feed, const std::stop_token& stop) {
    const InputPosition position = position_.value_or(InputPosition{});
    if (follows() && !once_) return GlobFollower(*pattern_, options_, position, feed, stop).run();

    GlobReader reader(*pattern_, options_,
                      follows() ? GlobReader::Mode::FollowOnce : GlobReader::Mode::Settled,
                      position, feed, stop);
    // The next run takes a last line whose writer may still be at it.
    const auto is_complete = [&](const InputFile& file) {
      return !follows() || !position_ || !file.has_writer().value_or(false);
    };
    const std::vector<FilePattern::File> files = reader.start(std::move(listed_));
    uint64_t bytes = 0;
    for (const FilePattern::File& file : files) bytes += file.status.size;
    feed.expect_bytes(bytes);
    for (const auto& [name, status] : files) {
      if (stop.stop_requested()) return;
      if (reader.read(name, is_complete, follows() ? status.size : ~size_t{0})) continue;
      throw RunError(pattern_->locate(name).string() + " was removed before it could be read");
    }
  }

  void read_regular_file(Feed& feed, const std::stop_token& stop) {
    const size_t size = file_->size();
    feed.expect_bytes(size - std::min(size, file_->position()));
    const std::optional<StreamPosition> from = position_ ? position_->stream : std::nullopt;
    std::optional<FileStream> stream(std::in_place, *file_, options_, feed, from);
    if (!stream->catch_up(stop)) {
      if (!is_stdin()) throw_stream_changed(file_->name(), *from);
      stream.emplace(*file_, options_, feed);
    }
    const bool ended = stream->read_settled(size, ~size_t{0}, stop);
    file_->seek(stream->offset());  // For whoever shares standard input.
    if (!ended) return;
    stream->complete();
    feed.end_stream();
  }

  void read_pipe(Feed& feed, const std::stop_token& stop) {
    const Waiter waiter(stop);
    StreamIntake intake(feed, file_->name(), options_);
    for (;;) {
      Waiter::Woken woken = waiter.wait(file_->descriptor(), std::chrono::milliseconds(0));
      if (woken != Waiter::Woken::Readable) {
        feed.report(Progress::AtEnd, 0);
        woken = waiter.wait(file_->descriptor());
      }
      if (woken == Waiter::Woken::Stopped) return;

      const std::span<char> room = intake.reserve();
      const std::optional<size_t> size =
          file_->read(room.first(std::min(room.size(), options_.buffer_size_bytes)));
      if (size == 0) break;
      if (size) intake.commit(*size);
    }
    intake.complete();
    feed.end_stream();
  }

  FileInputOptions options_;
  Replica replica_;
  /// Set if the run keeps state.
  std::optional<InputPosition> position_;
  bool once_ = false;
  /// After `open`, one of these three is set.
  std::optional<InputFile> file_;
  std::optional<FileFollower> follower_;
  std::optional<FilePattern> pattern_;
  std::vector<FilePattern::File> listed_;
};

}  // namespace

void register_file_inputs(ConnectorRegistry& registry) {
  using Options = FileInputOptions;
  registry.add_input<FileInput>(with_unpack_options(
      ConnectorSpec<Options>("file_input", "Reads local files or a FIFO.")
          .required("path", &Options::path, "File, folder or glob to read.")
          .optional("follow", &Options::follow,
                    "Wait for more data at the end, also through rotation and truncation, and for "
                    "new files of a folder or glob.")
          .optional("buffer_size_bytes", &Options::buffer_size_bytes, "The most bytes in one read.",
                    at_least(1))
          .example("Tail a log", R"({"path": "orders.jsonl", "follow": true})")
          .example("Read a year of compressed files", R"({"path": "sales/2024-*/*.csv.gz"})")));
  registry.add_input<FileInput>(
      with_unpack_options(ConnectorSpec<Options>("stdin_input", "Reads standard input.")));
}

}  // namespace frun
