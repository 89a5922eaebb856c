#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include <string>
#include "core/data/error.hpp"

namespace frun {

/// The bytes of the Pages that one owner holds.
using MemoryAccount = std::shared_ptr<std::atomic<size_t>>;

/// While it lives, `account` pays for the Pages that this thread makes.
class AccountScope {
 public:
  explicit AccountScope(const MemoryAccount& account)
      : outer_(std::exchange(innermost, &account)) {}
  AccountScope(const AccountScope&) = delete;
  AccountScope& operator=(const AccountScope&) = delete;
  ~AccountScope() { innermost = outer_; }

  /// Null outside any scope.
  static MemoryAccount current() { return innermost != nullptr ? *innermost : nullptr; }

 private:
  static inline thread_local const MemoryAccount* innermost = nullptr;
  const MemoryAccount* outer_;
};

class MemoryExhausted : public RunError {
 public:
  using RunError::RunError;
};

/// Sets how much memory of its own the process may have resident. At first there is no limit.
void set_memory_limit(size_t bytes);

/// Says that about so many bytes are being allocated. After every few MiB on a thread, measures the
/// process, and throws MemoryExhausted if it is over the limit.
void note_allocation(size_t bytes);

/// What the process has resident, less mapped files, which the kernel can drop.
size_t resident_bytes();

/// Such as "1.5 GiB".
std::string format_bytes(size_t bytes);

}  // namespace frun
