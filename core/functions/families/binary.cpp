#include <xxhash.h>

#include "core/data/text.hpp"
#include "core/functions/families/families.hpp"
#include "core/functions/families/gunzip.hpp"
#include "core/functions/families/md5.hpp"
#include "core/functions/families/slicing.hpp"
#include "core/sql/characters.hpp"

namespace frun {
namespace {

std::string_view hex_of_bytes(StringBuffer& out, std::string_view bytes) {
  out.commit(write_hex(out.reserve(2 * bytes.size()), bytes));
  return out.view();
}

std::string_view md5_in_hex(StringBuffer& out, std::string_view bytes) {
  const std::array<char, 16> digest = md5_digest(bytes);
  return hex_of_bytes(out, {digest.data(), digest.size()});
}

int64_t xxhash_of_bytes(std::string_view bytes, int64_t seed) {
  return static_cast<int64_t>(XXH64(bytes.data(), bytes.size(), seed));
}

std::optional<std::string_view> bytes_as_utf8(std::string_view bytes) {
  return is_well_formed_utf8(bytes) ? std::optional(bytes) : std::nullopt;
}

Checked<std::string_view> gunzip_text(StringBuffer& out, std::string_view compressed) {
  if (const std::optional<Fault> fault = gunzip(out, compressed)) return *fault;
  return value_or_fault(bytes_as_utf8(out.view()), Fault::InvalidArgument);
}

int64_t leading_int32(std::string_view bytes) {
  uint32_t value = 0;
  for (const char byte : bytes.substr(0, 4)) value = value << 8 | static_cast<uint8_t>(byte);
  return static_cast<int32_t>(value);
}

void register_binary_slicing(FunctionRegistry& registry) {
  using enum Takes;
  registry.add({{"||"}, "a || b", "Joins two binary values.", {"x'ab' || x'cd'", "abcd"}})
      .overload({Binary, Binary}, bind_concat);
  registry
      .add({{"octet_length", "length"},
            "OCTET_LENGTH(b), LENGTH(b)",
            "The number of bytes.",
            {"OCTET_LENGTH(x'0abc')", "2"}})
      .overload({Binary}, bind_length<Bytes>);
  registry.add({{"left"}, "LEFT(b, count)", "The first bytes.", {"LEFT(x'010203', 2)", "0102"}})
      .overload({Binary, Integer}, bind_left<Bytes>);
  registry.add({{"right"}, "RIGHT(b, count)", "The last bytes.", {"RIGHT(x'010203', 2)", "0203"}})
      .overload({Binary, Integer}, bind_right<Bytes>);
  registry
      .add({{"substring"},
            "SUBSTRING(b FROM start [FOR count])",
            "The bytes from `start` on. A start below 1 is 1.",
            {"SUBSTRING(x'010203' FROM 2 FOR 1)", "02"}})
      .overload({Binary, Integer}, bind_substring<Bytes>)
      .overload({Binary, Integer, Integer}, bind_substring<Bytes>);
  registry
      .add({{"substr"},
            "SUBSTR(b, start [, count])",
            "As SUBSTRING, but a negative start counts from the end.",
            {"SUBSTR(x'010203', -2)", "0203"}})
      .overload({Binary, Integer}, bind_substr<Bytes>)
      .overload({Binary, Integer, Integer}, bind_substr<Bytes>);
  registry
      .add({{"position"},
            "POSITION(part IN b)",
            "Where `part` first occurs, or 0.",
            {"POSITION(x'03' IN x'010203')", "3"}})
      .overload({Binary, Binary}, bind_position<Bytes>);
  registry
      .add({{"overlay"},
            "OVERLAY(b PLACING part FROM start [FOR count])",
            "Replaces `count` bytes, by default as many as `part` has.",
            {"OVERLAY(x'010203' PLACING x'ff' FROM 1 FOR 2)", "ff03"}})
      .overload({Binary, Binary, Integer}, bind_overlay<Bytes>)
      .overload({Binary, Binary, Integer, Integer}, bind_overlay<Bytes>);
}

}  // namespace

void register_binary_functions(FunctionRegistry& registry) {
  using enum Takes;
  registry.begin_family("Binary values and hashes");
  register_binary_slicing(registry);
  registry
      .add({{"to_hex"},
            "TO_HEX(b)",
            "The bytes in lower-case hexadecimal.",
            {"TO_HEX(x'0ABC')", "0abc"}})
      .strict({Binary}, kVarcharType, hex_of_bytes);
  registry
      .add({{"to_int"},
            "TO_INT(b)",
            "The first four bytes as a big-endian INTEGER.",
            {"TO_INT(x'0102')", "258"}})
      .strict({Binary}, kIntegerType, leading_int32);
  registry
      .add({{"bin2utf8"},
            "BIN2UTF8(b)",
            "The bytes as a string, or NULL if they are not UTF-8.",
            {"BIN2UTF8(x'c3a9')", "é"}})
      .strict({Binary}, kVarcharType, bytes_as_utf8);
  registry
      .add({{"gunzip"},
            "GUNZIP(b)",
            "The text in gzip data. Fails unless it is UTF-8, and at most 128 MiB.",
            {"GUNZIP(x'1f8b0800000000000203cbcf060047dddc7902000000')", "ok"}})
      .strict({Binary}, kVarcharType, gunzip_text);
  registry
      .add({{"md5"},
            "MD5(x)",
            "The MD5 digest of a string or binary value, in hexadecimal.",
            {"MD5('abc')", "900150983cd24fb0d6963f7d28e17f72"}})
      .strict({Text}, kVarcharType, md5_in_hex)
      .strict({Binary}, kVarcharType, md5_in_hex);
  registry
      .add({{"xxhash"},
            "XXHASH(x, seed)",
            "The XXH64 hash of a string or binary value.",
            {"XXHASH('abc', 2)", "6026019377950218999"}})
      .strict({Text, Integer}, kBigIntType, xxhash_of_bytes)
      .strict({Binary, Integer}, kBigIntType, xxhash_of_bytes);
}

}  // namespace frun
