#include "transports/file/rotation_watch.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>

namespace frun {

bool RotationWatch::Place::is_subject_of(const inotify_event& event) const {
  return event.wd == watch && event.len > 0 && path.filename() == event.name;
}

RotationWatch::RotationWatch(std::filesystem::path path)
    : inotify_(path), place_{.path = std::move(path)} {
  place_ = watch_place(place_.path);
  watch_link_target();
  // The path may have changed hands since the caller opened it.
  arrivals_.push_back({place_});
}

int RotationWatch::watch_writes(const InputFile& file) {
  return inotify_.watch(file.link(), IN_MODIFY);
}

void RotationWatch::forget(int watch) { inotify_.forget(watch); }

std::vector<InputFile> RotationWatch::new_files(Feed& feed) {
  take_events();
  if (arrivals_.empty()) return {};

  // A rename between reading the events and opening would give us the wrong file.
  std::vector<InputFile> files;
  do {
    watch_link_target();
    files = open_arrivals();
  } while (take_events());

  for (const Arrival& arrival : std::exchange(arrivals_, {})) {
    if (arrival.present) continue;
    feed.warn(fmt::format("a new {} was removed before it could be read", place_.path.string()));
  }
  return files;
}

RotationWatch::Place RotationWatch::watch_place(const std::filesystem::path& path) {
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
  return {inotify_.watch(folder, IN_CREATE | IN_DELETE | IN_MOVE), path};
}

void RotationWatch::watch_link_target() {
  std::error_code missing;
  const std::filesystem::path target = std::filesystem::canonical(place_.path, missing);
  if (!missing) target_ = watch_place(target);
}

bool RotationWatch::take_events() {
  bool changed = false;
  inotify_.take([&](const inotify_event& event) { changed |= apply(event); });
  return changed;
}

bool RotationWatch::apply(const inotify_event& event) {
  if (event.mask & IN_Q_OVERFLOW) {
    arrivals_.push_back({place_});
    return true;
  }
  bool changed = false;
  for (Arrival& arrival : arrivals_) {
    if (arrival.present && arrival.place.is_subject_of(event)) {
      arrival.present = false;
      arrival.rename_cookie = event.mask & IN_MOVED_FROM ? event.cookie : 0;
      changed = true;
    } else if ((event.mask & IN_MOVED_TO) && event.cookie == arrival.rename_cookie &&
               event.wd == arrival.place.watch) {
      arrival.place.path.replace_filename(event.name);
      arrival.present = changed = true;
    }
  }
  if (!(event.mask & (IN_CREATE | IN_MOVED_TO))) return changed;
  for (const Place* place : {&place_, &target_}) {
    if (!place->is_subject_of(event)) continue;
    arrivals_.push_back({*place});
    return true;
  }
  return changed;
}

std::vector<InputFile> RotationWatch::open_arrivals() const {
  std::vector<InputFile> files;
  const std::string name = place_.path.string();
  for (const Arrival& arrival : arrivals_) {
    if (!arrival.present) continue;
    const int descriptor = open(arrival.place.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    // If it has just moved on, an event will say where to.
    if (descriptor >= 0 || errno != ENOENT) files.emplace_back(descriptor, name);
  }
  return files;
}

}  // namespace frun
