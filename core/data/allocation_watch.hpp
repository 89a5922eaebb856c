#pragma once

#include <functional>
#include <utility>

namespace frun {

/// While it lives, `note_allocation` on this thread calls `check` whenever it measures the process.
/// Operators note what they produce, so a check that throws can end any long computation.
class AllocationWatch {
 public:
  using Check = std::function<void()>;

  /// `check` must outlive the watch.
  explicit AllocationWatch(const Check& check) : outer_(std::exchange(innermost, &check)) {}
  AllocationWatch(const AllocationWatch&) = delete;
  AllocationWatch& operator=(const AllocationWatch&) = delete;
  ~AllocationWatch() { innermost = outer_; }

  static void run_check() {
    if (innermost != nullptr) (*innermost)();
  }

 private:
  static inline thread_local const Check* innermost = nullptr;
  const Check* outer_;
};

}  // namespace frun
