#include "transports/file/rotated_files.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <set>

#include "core/connector/decompressor.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

constexpr std::string_view kRotationCharacters = "0123456789.-_";

std::string unpacked_name(const std::filesystem::path& path) {
  return std::string(without_compression_suffix(path.filename().native()));
}

/// "log.#" for "log.12.gz".
std::string rotation_scheme(const std::filesystem::path& path) {
  std::string scheme;
  for (const char c : unpacked_name(path)) {
    if (!is_ascii_digit(c) || !scheme.ends_with('#')) scheme += is_ascii_digit(c) ? '#' : c;
  }
  return scheme;
}

/// Of two files with one modification time. Dates grow with time, and logrotate's counters with
/// age.
bool is_named_as_newer(const std::filesystem::path& a, const std::filesystem::path& b) {
  constexpr int kDateDigits = 6;
  const std::string first = unpacked_name(a);
  const std::string second = unpacked_name(b);
  const auto is_dated = [](const std::string& name) {
    return std::ranges::count_if(name, is_ascii_digit) >= kDateDigits;
  };
  if (is_dated(first) != is_dated(second)) return is_dated(first);
  const int order = strverscmp(first.c_str(), second.c_str());
  return is_dated(first) ? order > 0 : order < 0;
}

/// Such as "log.1" or "log-20240131.gz" for "log".
bool is_rotated_name(const std::filesystem::path& log, const std::filesystem::path& path) {
  const std::string name = unpacked_name(path);
  const std::string own = log.filename();
  return name.starts_with(own) && name.size() > own.size() + 1 &&
         !is_ascii_digit(name[own.size()]) &&
         name.find_first_not_of(kRotationCharacters, own.size()) == std::string::npos;
}

}  // namespace

bool starts_with_file(const std::filesystem::path& whole, const std::filesystem::path& start) {
  using Bytes = std::istreambuf_iterator<char>;
  std::ifstream part(start);
  std::ifstream all(whole);
  return std::mismatch(Bytes(part), Bytes(), Bytes(all), Bytes()).first == Bytes();
}

std::string_view name_before_rotation(std::string_view name) {
  name = without_compression_suffix(name);
  const size_t file = name.rfind('/') + 1;
  const size_t tail = std::max(file, name.find_last_not_of(kRotationCharacters) + 1);
  // A number after a dot always counts, but "part-7" is no copy of "part".
  const bool has_extension = name.substr(file, tail - file).find('.') != std::string_view::npos;
  const size_t suffix = name.find_first_of(has_extension ? ".-_" : ".", tail);
  return name.substr(0, suffix);
}

bool is_newer_log(const std::filesystem::path& a, int64_t a_modified,
                  const std::filesystem::path& b, int64_t b_modified) {
  return a_modified != b_modified ? a_modified > b_modified : is_named_as_newer(a, b);
}

bool may_be_copy(std::string_view copy, std::string_view original, bool has_its_time) {
  if (without_compression_suffix(original) != original ||
      name_before_rotation(copy) != name_before_rotation(original)) {
    return false;
  }
  // Names that differ in a number may be those of different days or hosts.
  return has_its_time || (copy.size() > original.size() && copy.starts_with(original) &&
                          !is_ascii_digit(copy[original.size()]));
}

RotatedFiles::RotatedFiles(std::filesystem::path log) : log_(std::move(log)) {
  std::error_code error;
  target_ = std::filesystem::weakly_canonical(log_, error);
  if (const std::optional<FileStatus> status = FileStatus::of(log_)) log_id_ = status->id;
  const std::set<std::filesystem::path> folders{
      target_.parent_path(),
      std::filesystem::weakly_canonical(std::filesystem::absolute(log_).parent_path(), error)};
  for (const std::filesystem::path& folder : folders) {
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
      std::optional<FileStatus> status = FileStatus::of(entry.path());
      if (status && status->id != log_id_)
        neighbours_.push_back({entry.path(), std::move(*status)});
    }
  }
  std::ranges::sort(neighbours_, [](const Neighbour& a, const Neighbour& b) {
    return is_newer_log(a.path, a.status.modified, b.path, b.status.modified);
  });
}

std::vector<std::filesystem::path> RotatedFiles::places_of(const std::string& id) const {
  std::vector<std::filesystem::path> places{log_};
  for (const auto& [path, status] : neighbours_) {
    if (status.id == id) {
      places.insert(places.begin(), path);
    } else if (is_named_after_log(path)) {
      places.push_back(path);
    }
  }
  return places;
}

std::vector<std::filesystem::path> RotatedFiles::copies_since(int64_t modified) const {
  std::vector<std::filesystem::path> copies;
  for (const auto& [path, status] : neighbours_) {
    if (status.modified > modified && is_rotated_name(log_, path) &&
        !starts_with_file(log_, path)) {
      copies.insert(copies.begin(), path);
    }
  }
  return copies;
}

bool RotatedFiles::is_named_after_log(const std::filesystem::path& path) const {
  const std::string name = path.filename();
  return name.starts_with(log_.stem().native()) || name.starts_with(target_.stem().native());
}

std::vector<std::filesystem::path> RotatedFiles::successors_of(
    const std::filesystem::path& rotated) const {
  const auto found = std::ranges::find(neighbours_, rotated, &Neighbour::path);
  if (found == neighbours_.end()) return {};
  const std::string scheme = rotation_scheme(rotated);
  std::set<std::string> names{unpacked_name(rotated)};
  std::vector<std::filesystem::path> successors;
  for (auto newer = std::make_reverse_iterator(found); newer != neighbours_.rend(); ++newer) {
    // A file and its compressed copy count once.
    if (rotation_scheme(newer->path) == scheme && names.insert(unpacked_name(newer->path)).second) {
      successors.push_back(newer->path);
    }
  }
  return successors;
}

}  // namespace frun
