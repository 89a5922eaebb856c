#include "core/functions/families/gunzip.hpp"

#include <zlib.h>

namespace frun {
namespace {

class GzipStream {
 public:
  GzipStream() {
    constexpr int kGzipOnly = 16;
    if (inflateInit2(&stream_, kGzipOnly + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  GzipStream(const GzipStream&) = delete;
  GzipStream& operator=(const GzipStream&) = delete;
  ~GzipStream() { inflateEnd(&stream_); }

  z_stream& restart(std::string_view input) {
    inflateReset(&stream_);
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(input.data()));
    stream_.avail_in = input.size();
    return stream_;
  }

 private:
  z_stream stream_{};
};

}  // namespace

std::optional<Fault> gunzip(StringBuffer& out, std::string_view compressed) {
  constexpr size_t kStep = size_t{32} << 10;
  constexpr std::string_view kMemberStart = "\x1f\x8b";
  thread_local GzipStream own;
  do {
    z_stream& stream = own.restart(compressed);
    for (int status = Z_OK; status != Z_STREAM_END;) {
      stream.next_out = reinterpret_cast<Bytef*>(out.reserve(kStep));
      stream.avail_out = kStep;
      status = inflate(&stream, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) return Fault::InvalidArgument;
      out.commit(reinterpret_cast<char*>(stream.next_out));
      if (out.view().size() > kMaxGunzipSize) return Fault::Overflow;
    }
    compressed.remove_prefix(stream.total_in);
  } while (compressed.starts_with(kMemberStart));
  return std::nullopt;
}

}  // namespace frun
