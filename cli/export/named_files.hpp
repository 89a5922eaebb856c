#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/export/survey.hpp"
#include "cli/http/json.hpp"

namespace frun {

/// A local path that a spec names.
struct NamedFile {
  enum class Use : uint8_t {
    Read,     ///< Such as SQL, a schema or a certificate.
    Private,  ///< A key, or the file of a reference.
    Input,    ///< May be a folder or a glob.
    Output,
  };

  /// A relative one starts at the spec's folder. It may hold kRemoteValue.
  std::filesystem::path path;
  Use use = Use::Read;
  Span span;
};

/// All but the spec itself, its state folder and its rejects file. Also has what .proto files
/// import.
std::vector<NamedFile> named_files(const Survey& survey);

/// Whether `path` is in or under `folder`, by their text alone.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// The Secrets that a pod needs under kSecretsFolder, where `${secret:}` reads them.
class SecretMounts {
 public:
  /// False, and does nothing, unless `path` is that of a Secret's key.
  bool add(const NamedFile& file, Survey& survey);

  /// Appends Kubernetes' Volumes and VolumeMounts.
  void append_to(std::vector<http::Json>& volumes, std::vector<http::Json>& mounts) const;

  /// For each Secret.
  const std::map<std::string, std::set<std::string>>& keys() const { return keys_; }

 private:
  std::map<std::string, std::set<std::string>> keys_;
};

}  // namespace frun
