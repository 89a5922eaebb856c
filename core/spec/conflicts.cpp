#include "core/spec/conflicts.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <map>
#include <utility>

namespace frun {
namespace {

/// Text that is equal for all paths to one file, even to one that does not exist yet. Empty for a
/// device or a pipe, which writing does not destroy.
std::string file_identity(std::filesystem::path path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0) {
    return S_ISREG(status.st_mode) ? fmt::format("{}:{}", status.st_dev, status.st_ino) : "";
  }
  constexpr int kMaxLinks = 40;
  std::error_code error;
  path = std::filesystem::absolute(path, error);
  for (int i = 0; i < kMaxLinks && std::filesystem::is_symlink(path, error); ++i) {
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  }
  return std::filesystem::weakly_canonical(path, error).string();
}

class FileUses {
 public:
  explicit FileUses(Diagnostics& diagnostics) : diagnostics_(diagnostics) {}

  /// All reads come before any write.
  void read(const std::filesystem::path& path, std::string role) {
    roles_.emplace(file_identity(path), std::move(role));
  }

  void read_all(const InputConnector& input, decltype(SourceInfo::covers) covers) {
    globs_.emplace_back(&input, std::move(covers));
  }

  /// Refuses a file that an input would take for one of its own.
  void keep_from_globs(const std::filesystem::path& path, const std::string& what) {
    for (const auto& [input, covers] : globs_) {
      if (!covers(path)) continue;
      diagnostics_.push_back({input->span,
                              fmt::format("input \"{}\" would read {}", input->name, what),
                              "write to another folder, or narrow the input's path"});
    }
  }

  void write(const std::filesystem::path& path, const std::string& role, const Span& span) {
    keep_from_globs(path, fmt::format("{}, {}", role, path.string()));
    const auto [use, is_first] = roles_.emplace(file_identity(path), role);
    if (is_first || use->first.empty()) return;
    diagnostics_.push_back({span,
                            fmt::format("{}, {}, is also {}", role, path.string(), use->second),
                            "write to another file"});
  }

 private:
  Diagnostics& diagnostics_;
  std::map<std::string, std::string> roles_;
  std::vector<std::pair<const InputConnector*, decltype(SourceInfo::covers)>> globs_;
};

void note_inputs(const Pipeline& pipeline, FileUses& files, Diagnostics& diagnostics) {
  const InputConnector* reader = nullptr;
  for (const InputConnector& input : pipeline.inputs) {
    const SourceInfo info = input.source->info(pipeline.settings.once);
    const std::string role = fmt::format("the file of input \"{}\"", input.name);
    if (info.file) files.read(*info.file, role);
    if (info.covers) files.read_all(input, info.covers);
    if (!info.is_standard_input) continue;
    if (reader != nullptr) {
      diagnostics.push_back({input.span,
                             fmt::format(R"(inputs "{}" and "{}" both read standard input)",
                                         reader->name, input.name),
                             "read one of them from a file"});
    } else {
      reader = &input;
      files.read("/dev/stdin", role);
    }
  }
}

}  // namespace

void check_conflicts(const Pipeline& pipeline, std::span<const std::filesystem::path> spec_files,
                     Diagnostics& diagnostics) {
  FileUses files(diagnostics);
  for (const auto& path : spec_files) files.read(path, "a file of the spec");
  note_inputs(pipeline, files, diagnostics);
  files.write(pipeline.settings.rejects_file, "the rejects file", {});
  if (const std::optional<std::filesystem::path>& state = pipeline.settings.state_folder) {
    files.keep_from_globs(*state / "journal-00000001", "the state folder, " + state->string());
  }

  bool standard_output_seen = false;
  for (const OutputConnector& output : pipeline.outputs) {
    const SinkInfo info = output.sink->info();
    const std::string role = fmt::format("the file of output \"{}\"", output.name);
    if (info.is_standard_output) {
      // Any number of outputs may share it.
      if (!std::exchange(standard_output_seen, true)) files.write("/dev/stdout", role, output.span);
    } else if (info.file) {
      files.write(*info.file, role, output.span);
    }
  }
}

}  // namespace frun
