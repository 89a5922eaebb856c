#include "transports/file/file_output.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "core/connector/decompressor.hpp"
#include "core/connector/descriptor.hpp"
#include "core/connector/registry.hpp"
#include "core/connector/retry.hpp"
#include "core/data/error.hpp"
#include "transports/file/file_output_log.hpp"

namespace frun {
namespace {

constexpr const char* kStdoutPath = "/dev/stdout";

struct FileOutputOptions {
  /// Only stdout_output leaves it so.
  std::filesystem::path path = kStdoutPath;
};

class FileOutput final : public Sink {
 public:
  explicit FileOutput(FileOutputOptions options)
      : path_(std::move(options.path)),
        is_stdout_(path_ == kStdoutPath || path_ == "/dev/fd/1" || path_ == "/proc/self/fd/1"),
        failure_("cannot write " + (is_stdout_ ? "standard output" : path_.string())) {}

  SinkInfo info() const override {
    SinkInfo info{.is_standard_output = is_stdout_};
    if (!is_stdout_) info.file = path_;
    return info;
  }

  void share(Replica replica) override {
    if (!is_stdout_) path_ = replica.own_file(path_);
  }

  void attach(const SinkContext& context) override { context_ = context; }

  void open() override {
    if (!is_stdout_ && !is_special_file(path_)) {
      regular_.emplace(path_, context_);
      return;
    }
    Retry(std::nullopt, context_).establish([this] { open_stream(); });
  }

  void write(const OutputChunk& chunk) override {
    if (regular_) return regular_->write(chunk.bytes);
    for (std::string_view rest = chunk.bytes; !rest.empty();) rest.remove_prefix(write_some(rest));
  }

  void flush() override {}

  void end_replay() override {
    if (regular_) regular_->drop_unconfirmed();
  }

  std::string checkpoint() override { return regular_ ? regular_->checkpoint() : ""; }

  void close() override {
    if (regular_) return regular_->sync();
    if (::close(file_.release()) != 0) throw_system_error(failure_);
  }

 private:
  /// A blocking open of a FIFO could not be stopped, so we try until it has a reader.
  void open_stream() {
    std::error_code ignored;
    const bool is_fifo = !is_stdout_ && std::filesystem::is_fifo(path_, ignored);
    // Opening standard output anew would truncate a file that the shell opened for appending.
    file_ = Descriptor(is_stdout_ ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                  : ::open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK));
    if (file_) return;
    if (errno == ENXIO && is_fifo) throw TransientError(failure_ + ": the FIFO has no reader");
    throw_system_error(failure_);
  }

  size_t write_some(std::string_view bytes) const {
    const ssize_t size = TEMP_FAILURE_RETRY(::write(file_.get(), bytes.data(), bytes.size()));
    if (size >= 0) return static_cast<size_t>(size);
    if (errno == EPIPE && is_stdout_) throw OutputClosed();
    if (errno != EAGAIN) throw_system_error(failure_);
    pollfd writable{file_.get(), POLLOUT};
    if (TEMP_FAILURE_RETRY(poll(&writable, 1, -1)) < 0) throw_system_error(failure_);
    return 0;
  }

  std::filesystem::path path_;
  bool is_stdout_;
  /// How every error message starts.
  std::string failure_;
  SinkContext context_;
  /// After `open`, one of these is set: a regular file, or a pipe or a device.
  std::optional<FileOutputLog> regular_;
  Descriptor file_;
};

void check_file_output(const FileOutputOptions& options, const OptionCheck& check) {
  const std::string& path = options.path.native();
  if (without_compression_suffix(path) == path) return;
  check.fail("path", "this is the name of a compressed file, and file_output does not compress",
             "leave out the suffix, or pipe stdout_output through a compressor");
}

}  // namespace

void register_file_outputs(ConnectorRegistry& registry) {
  using Options = FileOutputOptions;
  registry.add_output<FileOutput>(
      ConnectorSpec<Options>("file_output", "Writes a local file or a FIFO.")
          .required(
              "path", &Options::path,
              "File to write. One that exists is emptied first, unless the run goes on from state.")
          .validate(check_file_output)
          .example("Write a file", R"({"path": "changes.jsonl"})"));
  registry.add_output<FileOutput>(
      ConnectorSpec<Options>("stdout_output", "Writes to standard output."));
  registry.standard_output = "stdout_output";
}

}  // namespace frun
