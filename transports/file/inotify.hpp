#pragma once

#include <sys/inotify.h>

#include <filesystem>
#include <functional>
#include <string>

#include "core/connector/descriptor.hpp"

namespace frun {

/// A queue of file system events. Failures are RunErrors that name its subject.
class Inotify {
 public:
  explicit Inotify(const std::filesystem::path& subject);

  /// Readable when events are waiting.
  int descriptor() const { return descriptor_.get(); }

  /// The number that its events carry; negative if `path` is gone.
  int watch(const std::filesystem::path& path, uint32_t events);
  void forget(int watch);

  /// Takes all events that are waiting.
  void take(const std::function<void(const inotify_event&)>& on_event);

 private:
  std::string failure_;
  Descriptor descriptor_;
};

}  // namespace frun
