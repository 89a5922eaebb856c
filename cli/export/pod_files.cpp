#include "cli/export/pod_files.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <fstream>

#include "cli/export/literal_credentials.hpp"
#include "core/data/error.hpp"
#include "core/sql/characters.hpp"
#include "transports/file/file_pattern.hpp"

namespace frun {
namespace {

namespace fs = std::filesystem;

/// The image has the authorities' certificates here.
constexpr const char* kCertificatesFolder = "/etc/ssl/certs";

std::string shown_path(const fs::path& path) {
  return absl::StrReplaceAll(path.native(), {{std::string{kRemoteValue}, "${...}"}});
}

bool is_discarding_device(const fs::path& path) {
  return path == "/dev/null" || path == "/dev/stdout" || path == "/dev/stderr";
}

DiagnosticError outside_the_folder(const fs::path& path, const Span& span) {
  return {span,
          fmt::format("{} is outside the spec's folder, so a pod cannot have it", shown_path(path)),
          fmt::format("move it there and name it by a relative path with no \"..\", or name a file "
                      "under {} or {}/kubernetes/NAME",
                      kVolumeFolder, kSecretsFolder)};
}

}  // namespace

PodFiles::PodFiles(Survey& survey)
    : survey_(survey), folder_(fs::canonical(survey.spec.pipeline.folder / ".")) {
  std::vector<NamedFile> files = named_files(survey);
  // Before a glob can take them.
  std::ranges::stable_partition(
      files, [](const NamedFile& file) { return file.use == NamedFile::Use::Private; });
  const OptionContext context{folder_, survey.spec.faults};
  context.attempt([&] { read(survey.spec.files.front().filename(), {}); });
  for (const NamedFile& file : files) context.attempt([&] { place(file); });
}

void PodFiles::place(const NamedFile& file) {
  if (file.use == NamedFile::Use::Output) return check_output(file);
  if (is_within(file.path, kVolumeFolder) || is_within(file.path, kCertificatesFolder) ||
      file.path == "/dev/null" || mounted_secrets.add(file, survey_)) {
    return;
  }
  if (has_remote_value(file.path.native())) {
    throw DiagnosticError(file.span, "export needs this path, but only the pod will have it",
                          "take it from a parameter that is not secret, with a default or --set");
  }
  if (file.path.is_absolute() || std::ranges::count(file.path, fs::path("..")) > 0) {
    throw outside_the_folder(file.path, file.span);
  }
  const fs::path path = file.path.lexically_normal();
  if (file.use == NamedFile::Use::Input) return add_input({path, file.use, file.span});
  if (file.use == NamedFile::Use::Read) return add_local(path, file.span);
  if (!contents.contains(path)) private_files.insert(path);
}

void PodFiles::check_output(const NamedFile& file) const {
  if (is_discarding_device(file.path)) return;
  if (!is_within(file.path, kVolumeFolder)) {
    throw DiagnosticError(file.span, fmt::format("a pod cannot write {}", shown_path(file.path)),
                          fmt::format("write to its volume, as in {}/{}", kVolumeFolder,
                                      shown_path(file.path.filename())));
  }
}

void PodFiles::add_input(const NamedFile& file) {
  const std::optional<FilePattern> pattern = FilePattern::of(folder_ / file.path);
  if (!pattern) return add_local(file.path, file.span);
  std::vector<FilePattern::File> found;
  try {
    found = pattern->list();
  } catch (const RunError& error) {
    throw DiagnosticError(file.span, error.what());
  }
  std::erase_if(found, [&](const FilePattern::File& one) { return !pattern->matches(one.name); });
  if (found.empty()) {
    throw DiagnosticError(
        file.span,
        fmt::format("{} matches no file, and in a pod it never will", file.path.string()),
        fmt::format("files that come later must be under {}", kVolumeFolder));
  }
  for (const FilePattern::File& one : found) {
    add_local(pattern->locate(one.name).lexically_relative(folder_).lexically_normal(), file.span);
  }
}

void PodFiles::add_local(const fs::path& path, const Span& span) {
  if (contents.contains(path) || private_files.contains(path)) return;
  std::error_code error;
  const fs::path target = fs::canonical(folder_ / path, error);
  if (!error && !is_within(target, folder_)) throw outside_the_folder(target, span);
  read(path, span);
  if (!holds_private_key(contents[path])) return;
  bytes_ -= contents.extract(path).mapped().size();
  private_files.insert(path);
}

void PodFiles::read(const fs::path& path, const Span& span) {
  const auto unreadable = [&](const std::string& cause) {
    return DiagnosticError(span, fmt::format("cannot read {}: {}", path.string(), cause));
  };
  if (!is_well_formed_utf8(path.native())) throw unreadable("its name is not UTF-8");
  std::error_code error;
  const uintmax_t size = fs::file_size(folder_ / path, error);
  if (error == std::errc::not_supported) throw unreadable("it is no regular file");
  if (error) throw unreadable(error.message());
  if (bytes_ + size > kMaxBytes || contents.size() == kMaxFiles) {
    throw DiagnosticError(
        span,
        fmt::format("{} does not fit in the ConfigMap, which holds 1 MiB and {} files in all",
                    path.string(), kMaxFiles),
        fmt::format("read data from a URL, S3, or a file under {}", kVolumeFolder));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream(folder_ / path).read(bytes.data(), static_cast<std::streamsize>(size))) {
    throw unreadable("it cannot be opened");
  }
  bytes_ += size;
  contents[path] = std::move(bytes);
}

}  // namespace frun
