#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>

#include "cli/export/named_files.hpp"

namespace frun {

/// In a pod: where the durable volume is mounted, which is also the working folder.
inline constexpr const char* kVolumeFolder = "/var/lib/feldera-run";

/// The files that a Job's pods must find. The spec is never rewritten, so each keeps its place
/// relative to the spec's folder, and is known by that.
class PodFiles {
 public:
  static constexpr size_t kMaxBytes = size_t{1} << 20;
  /// Each is also listed in the Job.
  static constexpr size_t kMaxFiles = 1000;

  /// Refuses each path that a pod could not read or write.
  explicit PodFiles(Survey& survey);

  /// For the ConfigMap, with their bytes.
  std::map<std::filesystem::path, std::string> contents;
  /// For the pipeline's Secret. Their bytes are not exported.
  std::set<std::filesystem::path> private_files;
  SecretMounts mounted_secrets;

 private:
  void place(const NamedFile& file);
  void check_output(const NamedFile& file) const;
  void add_input(const NamedFile& file);
  void add_local(const std::filesystem::path& path, const Span& span);
  void read(const std::filesystem::path& path, const Span& span);

  Survey& survey_;
  /// The spec's, without links.
  std::filesystem::path folder_;
  size_t bytes_ = 0;
};

}  // namespace frun
