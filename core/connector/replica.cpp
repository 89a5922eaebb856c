#include "core/connector/replica.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "core/connector/file_system.hpp"

namespace frun {

std::filesystem::path Replica::own_file(const std::filesystem::path& file) const {
  // /dev/stderr may lead to a regular file.
  if (is_alone() || file.native().starts_with("/dev/") || is_special_file(file)) return file;
  std::string name = file.filename();
  name.insert(std::min(name.find('.', 1), name.size()), fmt::format(".replica-{}", index));
  return file.parent_path() / name;
}

std::filesystem::path Replica::state_folder(const std::filesystem::path& root) const {
  return is_alone() ? root : root / fmt::format("replica-{}-of-{}", index, count);
}

std::optional<Replica> Replica::of_folder(const std::string& name) {
  const std::vector<std::string> words = absl::StrSplit(name, '-');
  Replica replica;
  const bool is_one = words.size() == 4 && absl::SimpleAtoi(words[1], &replica.index) &&
                      absl::SimpleAtoi(words[3], &replica.count) &&
                      replica.state_folder("") == name;
  return is_one ? std::optional(replica) : std::nullopt;
}

}  // namespace frun
