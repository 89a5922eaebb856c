#include "transports/file/file_pattern.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/connector/position.hpp"
#include "core/data/error.hpp"
#include "transports/file/rotated_files.hpp"

namespace frun {
namespace {

constexpr std::string_view kAnyFolders = "**";

/// What downloads, editors, Office and Hadoop leave in a folder, and our own rejects files.
constexpr std::array kPassedOverNames{
    ".*",        "~$*",          "*~",         "*.tmp",       "*.temp",         "*.part",
    "*.partial", "*.crdownload", "*.filepart", "*._COPYING_", "*.rejects.jsonl"};

bool has_wildcard(std::string_view part) { return part.find_first_of("*?[") != part.npos; }

bool is_passed_over(const std::string& name) {
  // Such as _SUCCESS and _temporary.
  if (name.starts_with('_') && name.find_first_of(".*") == name.npos) return true;
  return std::ranges::any_of(kPassedOverNames, [&](const char* pattern) {
    return fnmatch(pattern, name.c_str(), FNM_CASEFOLD) == 0;
  });
}

bool part_matches(const std::string& part, const std::string& name) {
  return fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0 &&
         (!is_passed_over(name) || is_passed_over(part));
}

}  // namespace

std::optional<FilePattern> FilePattern::of(const std::filesystem::path& path, Replica replica) {
  FilePattern pattern;
  pattern.replica_ = replica;
  pattern.path_ = path;
  std::error_code error;
  for (const std::filesystem::path& part : path) {
    if (pattern.parts_.empty() &&
        (!has_wildcard(part.native()) || std::filesystem::exists(pattern.base_ / part, error))) {
      pattern.base_ /= part;
    } else if (part != ".") {
      pattern.parts_.emplace_back(part.empty() ? kAnyFolders : part.native());
    }
  }
  if (pattern.parts_.empty()) {
    if (!std::filesystem::is_directory(path, error)) return std::nullopt;
    pattern.parts_.emplace_back(kAnyFolders);
  }
  if (pattern.parts_.back() == kAnyFolders) pattern.parts_.emplace_back("*");
  return pattern;
}

std::filesystem::path FilePattern::locate(const std::string& name) const {
  if (!name.empty()) return base_ / name;
  return base_.empty() ? "." : base_;
}

std::vector<bool> FilePattern::progress(const std::string& name) const {
  std::vector<bool> reached(parts_.size() + 1);
  const auto reach = [&](size_t i) {
    for (reached[i] = true; i < parts_.size() && parts_[i] == kAnyFolders;) reached[++i] = true;
  };
  reach(0);
  for (const std::filesystem::path& step : std::filesystem::path(name)) {
    const std::vector<bool> before = std::exchange(reached, std::vector<bool>(reached.size()));
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (before[i] && part_matches(parts_[i], step)) reach(parts_[i] == kAnyFolders ? i : i + 1);
    }
  }
  return reached;
}

bool FilePattern::matches(const std::string& name) const { return progress(name).back(); }

bool FilePattern::takes(const std::string& name) const {
  return matches(name) && replica_.owns(Fingerprint::of(name_before_rotation(name)).hash);
}

bool FilePattern::enters(const std::string& name) const {
  const std::vector<bool> reached = progress(name);
  if (std::find(reached.begin(), reached.end() - 1, true) == reached.end() - 1) return false;
  // Under `**`, a link could lead in a circle.
  std::error_code error;
  return std::ranges::count(parts_, kAnyFolders) == 0 ||
         !std::filesystem::is_symlink(locate(name), error);
}

bool FilePattern::covers(const std::filesystem::path& path) const {
  std::error_code error;
  const auto resolve = [&](const std::filesystem::path& any) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(any, error), error);
  };
  const auto is_match = [base = resolve(locate({})), this](const std::filesystem::path& place) {
    const std::filesystem::path name = place.lexically_relative(base);
    return !name.empty() && *name.begin() != ".." && matches(name);
  };
  return is_match(resolve(path)) ||
         is_match(resolve(path.has_parent_path() ? path.parent_path() : ".") / path.filename());
}

std::vector<FilePattern::File> FilePattern::list(
    const std::string& folder, const std::function<void(const std::string&)>& on_folder) const {
  std::vector<File> files;
  for (std::vector<std::string> folders{folder}; !folders.empty();) {
    const std::filesystem::path parent = std::move(folders.back());
    folders.pop_back();
    if (on_folder) on_folder(parent);
    std::error_code error;
    std::filesystem::directory_iterator entry(locate(parent), error);
    for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
      std::string name = parent / entry->path().filename();
      std::error_code vanished;
      if (std::optional<FileStatus> status = FileStatus::of(entry->path())) {
        files.push_back({std::move(name), std::move(*status)});
      } else if (entry->is_directory(vanished) && enters(name)) {
        folders.push_back(std::move(name));
      }
    }
    if (error && (parent.empty() || error != std::errc::no_such_file_or_directory)) {
      throw RunError(fmt::format("cannot list {}: {}", locate(parent).string(), error.message()));
    }
  }
  std::ranges::sort(files, comes_before, &File::name);
  return files;
}

bool FilePattern::comes_before(const std::string& a, const std::string& b) {
  return strverscmp(a.c_str(), b.c_str()) < 0;
}

}  // namespace frun
