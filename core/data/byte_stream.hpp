#pragma once

#include <span>
#include <string_view>

namespace frun {

/// Where a long run of bytes goes. It is given large pieces.
class ByteSink {
 public:
  virtual ~ByteSink() = default;

  virtual void write(std::string_view bytes) = 0;
};

/// Where a long run of bytes comes from.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  /// Fills all of `bytes`, or throws. Any thread may call it, one at a time.
  virtual void read(std::span<char> bytes) = 0;
};

}  // namespace frun
