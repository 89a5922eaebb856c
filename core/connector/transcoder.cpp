#include "core/connector/transcoder.hpp"

#include <absl/strings/match.h>
#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <iterator>

#include "core/data/error.hpp"
#include "core/sql/characters.hpp"

namespace frun {
namespace {

struct EncodingMark {
  std::string_view bytes;
  std::string_view encoding;
};

/// A mark comes before those that it starts with.
constexpr std::array kEncodingMarks{
    EncodingMark{kByteOrderMark, ""},
    EncodingMark{{"\xFF\xFE\0\0", 4}, "UTF-32LE"},
    EncodingMark{{"\0\0\xFE\xFF", 4}, "UTF-32BE"},
    EncodingMark{"\xFF\xFE", "UTF-16LE"},
    EncodingMark{"\xFE\xFF", "UTF-16BE"},
};

class Iconv {
 public:
  Iconv(const std::string& from, const std::string& to)
      : handle_(iconv_open(to.c_str(), from.c_str())) {}
  Iconv(const Iconv&) = delete;
  Iconv& operator=(const Iconv&) = delete;
  ~Iconv() {
    if (is_open()) iconv_close(handle_);
  }

  bool is_open() const { return reinterpret_cast<intptr_t>(handle_) != -1; }

  /// Moves what it can from `in` to `out`, and returns the errno of what stopped it, or 0. Without
  /// `in`, it gives up what it holds and returns to its first state.
  int append(std::string_view* in, std::string& out) const {
    char* next = in != nullptr ? const_cast<char*>(in->data()) : nullptr;
    size_t left = in != nullptr ? in->size() : 0;
    int error = E2BIG;
    while (error == E2BIG) {
      std::array<char, size_t{16} << 10> room;
      char* end = room.data();
      size_t free = room.size();
      const size_t result = iconv(handle_, in != nullptr ? &next : nullptr, &left, &end, &free);
      error = result == ~size_t{0} ? errno : 0;
      out.append(room.data(), end);
    }
    if (in != nullptr) in->remove_prefix(in->size() - left);
    return error;
  }

 private:
  iconv_t handle_;
};

/// The size of the shortest character, by which to step over what is none.
size_t code_unit_bytes(const std::string& encoding) {
  const Iconv encoder("UTF-8", encoding);
  std::string encoded;
  // The first may come with a mark.
  for (int i = 0; i < 2 && encoder.is_open(); ++i) {
    std::string_view line_end = "\n";
    encoded.clear();
    encoder.append(&line_end, encoded);
  }
  return std::max<size_t>(encoded.size(), 1);
}

bool names_utf8(const std::string& encoding) {
  return encoding.empty() || absl::EqualsIgnoreCase(encoding, "utf-8") ||
         absl::EqualsIgnoreCase(encoding, "utf8");
}

/// iconv lacks these spellings, which Python and Java have made common.
std::string iconv_name(const std::string& encoding) {
  if (absl::EqualsIgnoreCase(encoding, "latin-1")) return "ISO-8859-1";
  if (absl::EqualsIgnoreCase(encoding, "utf-16-le")) return "UTF-16LE";
  if (absl::EqualsIgnoreCase(encoding, "utf-16-be")) return "UTF-16BE";
  return absl::EqualsIgnoreCase(encoding, "utf-8-sig") ? "UTF-8" : encoding;
}

}  // namespace

std::string check_encoding(const std::string& name) {
  // iconv takes no name for the host's encoding, and a slash for leave to drop characters.
  const bool is_plain_name =
      std::ranges::any_of(name, [](unsigned char c) { return std::isalnum(c) != 0; }) &&
      name.find_first_of(std::string_view("/\0", 2)) == std::string::npos;
  if (is_plain_name && Iconv(iconv_name(name), "UTF-8").is_open()) return {};
  return fmt::format("there is no encoding \"{}\"; `iconv -l` lists them", name);
}

class Transcoder::Conversion {
 public:
  explicit Conversion(const std::string& encoding)
      : encoding_(encoding), decoder_(encoding, "UTF-8"), unit_(code_unit_bytes(encoding)) {
    if (!decoder_.is_open()) throw_system_error("cannot convert from " + encoding);
  }

  const std::string& encoding() const { return encoding_; }

  /// Returns the start of a character that `bytes` end with.
  std::string_view append(std::string_view bytes, bool at_end, std::string& text) const {
    while (!bytes.empty()) {
      const int error = decoder_.append(&bytes, text);
      if (error == 0 || (error == EINVAL && !at_end)) break;
      const std::string_view unit = bytes.substr(0, unit_);
      for (const unsigned char byte : unit) {
        text += fmt::format("{}x{:02X}", '\xFF', byte);
      }
      bytes.remove_prefix(unit.size());
    }
    if (at_end) decoder_.append(nullptr, text);
    return bytes;
  }

 private:
  std::string encoding_;
  Iconv decoder_;
  size_t unit_;
};

Transcoder::Transcoder(std::string encoding) : encoding_(std::move(encoding)) {
  encoding_ = iconv_name(encoding_);
  if (names_utf8(encoding_)) encoding_.clear();
}

Transcoder::~Transcoder() = default;

std::string_view Transcoder::convert(std::string_view bytes, bool at_end) {
  if (!held_.empty()) {
    bytes = joined_.assign(held_).append(bytes);
    held_.clear();
  }
  if (!started_ && !start(bytes, at_end)) {
    held_ = bytes;
    return {};
  }
  started_ = !at_end;
  if (active_ == nullptr) return bytes;
  text_.clear();
  held_ = active_->append(bytes, at_end, text_);
  return text_;
}

bool Transcoder::start(std::string_view head, bool at_end) {
  std::string_view encoding = encoding_;
  for (const EncodingMark& mark : kEncodingMarks) {
    if (head.starts_with(mark.bytes)) {
      encoding = mark.encoding;
      break;
    }
    if (!at_end && mark.bytes.starts_with(head)) return false;
  }
  if (!encoding.empty() && (!conversion_ || conversion_->encoding() != encoding)) {
    conversion_ = std::make_unique<Conversion>(std::string(encoding));
  }
  active_ = encoding.empty() ? nullptr : conversion_.get();
  started_ = true;
  return true;
}

std::string to_utf8(std::string_view head, std::string encoding) {
  return std::string(Transcoder(std::move(encoding)).convert(head, false));
}

}  // namespace frun
