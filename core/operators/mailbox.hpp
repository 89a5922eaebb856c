#pragma once

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace frun {

/// Collects items from concurrent tasks, and gives them back in the tasks' order. That is what
/// makes a step's output independent of timing.
template <class Item>
class Mailbox {
 public:
  struct Parcel {
    size_t order;
    Item item;
  };

  /// Any thread may call this.
  void post(size_t order, Item item) {
    const std::lock_guard lock(mutex_);
    parcels_.push_back({order, std::move(item)});
  }

  /// These two are for when nothing is being posted.
  const std::vector<Parcel>& peek() const { return parcels_; }
  std::vector<Parcel> take() {
    const auto earlier = [](const Parcel& a, const Parcel& b) { return a.order < b.order; };
    if (parcels_.size() > 1) std::stable_sort(parcels_.begin(), parcels_.end(), earlier);
    return std::exchange(parcels_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Parcel> parcels_;
};

}  // namespace frun
