#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <utility>

namespace frun {

/// Owns a file descriptor, or none.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes the result of a call such as `open`; a negative one is none.
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

/// A descriptor that becomes readable when any thread signals it.
class Wakeup {
 public:
  Wakeup();

  int descriptor() const { return event_.get(); }
  void signal() const;
  void clear() const;

 private:
  Descriptor event_;
};

/// Waits for descriptors, in a way that a stop request interrupts.
class Waiter {
 public:
  enum class Woken : uint8_t { Readable, Stopped, TimedOut };

  explicit Waiter(const std::stop_token& stop);

  /// Waits until a read of `descriptor` would not block.
  Woken wait(int descriptor, std::optional<std::chrono::milliseconds> timeout = {}) const;
  /// The same, for either of two.
  Woken wait_for_either(int first, int second) const;
  /// The same for a write, of which it says Readable.
  Woken wait_to_write(int descriptor, std::chrono::milliseconds timeout) const;
  /// Waits for no descriptor.
  Woken sleep(std::chrono::milliseconds duration) const { return wait(-1, duration); }

 private:
  Wakeup stopped_;
  std::stop_callback<std::function<void()>> on_stop_;
};

}  // namespace frun
