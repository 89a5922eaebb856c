#include "transports/file/folder_watch.hpp"

#include <fmt/core.h>

#include "core/data/error.hpp"

namespace frun {

void FolderWatch::watch(const std::string& folder) {
  const int watch = inotify_.watch(pattern_.locate(folder),
                                   IN_CREATE | IN_MODIFY | IN_CLOSE_WRITE | IN_MOVE | IN_DELETE |
                                       IN_DELETE_SELF | IN_MOVE_SELF | IN_EXCL_UNLINK);
  if (watch >= 0) folders_[watch] = folder;
}

std::vector<FolderWatch::Change> FolderWatch::take() {
  using enum Change::Kind;
  std::vector<Change> changes;
  std::map<uint32_t, size_t> moves;
  inotify_.take([&](const inotify_event& event) {
    if (event.mask & IN_Q_OVERFLOW) changes.push_back({FolderCame});
    const auto folder = folders_.find(event.wd);
    if (folder == folders_.end()) return;
    if (event.len == 0) {
      if (!folder->second.empty()) return;
      throw RunError(fmt::format("cannot follow {}: its folder was moved or deleted",
                                 pattern_.path().string()));
    }
    const std::string name = std::filesystem::path(folder->second) / event.name;
    if (event.mask & IN_ISDIR) {
      if (event.mask & (IN_MOVED_FROM | IN_DELETE)) {
        forget_under(name);
        changes.push_back({FolderLeft, name});
      } else if (pattern_.enters(name)) {
        changes.push_back({FolderCame, name});
      }
    } else if (event.mask & IN_MOVED_FROM) {
      moves[event.cookie] = changes.size();
      changes.push_back({MovedOut, name});
    } else if (event.mask & IN_MOVED_TO) {
      if (moves.contains(event.cookie)) changes[moves[event.cookie]].new_name = name;
      changes.push_back({MovedIn, name});
    } else if (event.mask & IN_DELETE) {
      changes.push_back({Deleted, name});
    } else {
      changes.push_back({event.mask & IN_CLOSE_WRITE ? Closed : Written, name});
    }
  });
  return changes;
}

void FolderWatch::forget_under(const std::string& folder) {
  std::erase_if(folders_, [&](const auto& watched) {
    const bool is_under = (watched.second + '/').starts_with(folder + '/');
    if (is_under) inotify_.forget(watched.first);
    return is_under;
  });
}

}  // namespace frun
