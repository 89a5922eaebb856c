#pragma once

#include <deque>
#include <span>

#include "core/runtime/control/requests.hpp"

namespace frun {

/// Encoded records that subscribers share.
using SharedText = std::shared_ptr<const std::string>;

/// The encoded changes of one relation that some reader has yet to get. They are kept once,
/// however many readers there are.
///
/// Threads: its owner's lock guards it and its readers.
class ChangeLog {
 public:
  struct Reader {
    /// Called when `next` has news, after it last gave nothing.
    std::function<void()> on_ready;
    /// Set once it gets nothing more.
    std::optional<Subscription::Event> end;

    bool joined = false;
    bool asleep = false;
    /// Null once it has been handed out.
    std::shared_ptr<const std::vector<SharedText>> snapshot;
    size_t snapshot_parts_read = 0;
    /// The number of its next part.
    uint64_t position = 0;

    void wake();
    /// Drops what it has not read.
    void cut_off(std::string reason);
  };

  /// It starts with `snapshot`, unless that is null, and then gets what is appended.
  void join(Reader& reader, std::shared_ptr<const std::vector<SharedText>> snapshot);
  void leave(Reader& reader);

  void append(uint64_t step, std::span<const SharedText> parts);
  /// Cuts off each reader with over `limit` bytes waiting, and returns how many. The step that a
  /// reader is in does not count, since one may be of any size.
  size_t cut_off_slow_readers(size_t limit);
  void cut_off_all(const std::string& reason);

  /// Nothing if the reader has caught up.
  Subscription::Event next(Reader& reader);
  /// The step of the reader's next part, if there is one.
  std::optional<uint64_t> next_step(const Reader& reader) const;
  size_t bytes() const { return parts_.empty() ? 0 : total_ - parts_.front().step_start; }

 private:
  struct Part {
    SharedText text;
    uint64_t step;
    /// All the bytes that were ever appended before its step, and up to the end of that.
    uint64_t step_start;
    uint64_t step_end;
  };

  const Part* part_at(uint64_t position) const;
  /// Drops what every reader has had.
  void trim();

  std::vector<Reader*> readers_;
  std::deque<Part> parts_;
  /// The number of the first of `parts_`.
  uint64_t first_ = 0;
  uint64_t total_ = 0;
};

}  // namespace frun
