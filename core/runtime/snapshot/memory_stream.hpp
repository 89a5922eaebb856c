#pragma once

#include <string>

#include "core/data/byte_stream.hpp"
#include "core/data/error.hpp"

namespace frun {

/// Gives back what it was given.
class MemoryStream final : public ByteSink, public ByteSource {
 public:
  void write(std::string_view bytes) override { bytes_ += bytes; }
  void read(std::span<char> bytes) override {
    if (bytes.size() > bytes_.size() - read_) throw RunError("the stored state ends early");
    read_ += bytes_.copy(bytes.data(), bytes.size(), read_);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  size_t read_ = 0;
};

}  // namespace frun
