#pragma once

#include <map>
#include <string>
#include <vector>

#include "transports/file/file_pattern.hpp"
#include "transports/file/inotify.hpp"

namespace frun {

/// Tells what happens to the files in the folders of a pattern, which must outlive it.
class FolderWatch {
 public:
  struct Change {
    enum class Kind : uint8_t {
      Written,
      Closed,  ///< By a writer.
      MovedIn,
      MovedOut,
      Deleted,
      FolderCame,  ///< To be listed. The base folder comes again if events were lost.
      FolderLeft,
    };

    Kind kind;
    std::string name;
    /// For MovedOut, if known.
    std::string new_name;
  };

  explicit FolderWatch(const FilePattern& pattern) : pattern_(pattern), inotify_(pattern.path()) {}

  /// Readable when something has happened since the last `take`.
  int descriptor() const { return inotify_.descriptor(); }

  /// To be called before the folder is listed.
  void watch(const std::string& folder);

  /// In the order in which they happened. Throws RunError if the base folder has gone.
  std::vector<Change> take();

 private:
  void forget_under(const std::string& folder);

  const FilePattern& pattern_;
  Inotify inotify_;
  std::map<int, std::string> folders_;
};

}  // namespace frun
