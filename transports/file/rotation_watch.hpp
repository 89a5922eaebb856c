#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/connector/source.hpp"
#include "transports/file/inotify.hpp"
#include "transports/file/input_file.hpp"

namespace frun {

/// Finds the files that take over one path in turn, as a log's do, and tells when they grow.
///
/// It follows renames within the folder, so a file is found even if it was itself rotated away
/// before we looked. If the path is a symbolic link, the link and its target are both watched.
class RotationWatch {
 public:
  explicit RotationWatch(std::filesystem::path path);

  /// Readable when something has happened since the last `new_files`.
  int descriptor() const { return inotify_.descriptor(); }

  /// Also watches `file` for writes, until the returned number is given to `forget`.
  int watch_writes(const InputFile& file);
  void forget(int watch);

  /// Opens the files that have come to the path since the last call, oldest first. A file that
  /// was known before may be among them. Warns of those that are gone.
  std::vector<InputFile> new_files(Feed& feed);

 private:
  /// A name in a watched folder.
  struct Place {
    int watch = -1;
    std::filesystem::path path;

    bool is_subject_of(const inotify_event& event) const;
  };
  struct Arrival {
    /// Where it is now, or was last.
    Place place;
    bool present = true;
    /// Pairs the two halves of a rename.
    uint32_t rename_cookie = 0;
  };

  Place watch_place(const std::filesystem::path& path);
  void watch_link_target();
  /// True if the events moved, added or removed an arrival.
  bool take_events();
  bool apply(const inotify_event& event);
  std::vector<InputFile> open_arrivals() const;

  Inotify inotify_;
  Place place_;
  /// The same as `place_`, but for a symbolic link.
  Place target_;
  std::vector<Arrival> arrivals_;
};

}  // namespace frun
