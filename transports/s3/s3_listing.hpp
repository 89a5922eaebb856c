#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The XML that S3 answers with.

namespace frun {

struct S3Object {
  std::string key;
  uint64_t size = 0;
  /// May be empty.
  std::string etag;
};

/// One answer to ListObjectsV2.
struct S3Page {
  std::vector<S3Object> objects;
  /// Asks for the next page; empty on the last.
  std::string token;

  /// Throws RunError.
  static S3Page parse(std::string_view xml);
};

/// The body of a refusal. Its members are empty where it has none, or is something else.
struct S3Refusal {
  std::string code;
  std::string message;
  /// The bucket's.
  std::string region;

  static S3Refusal parse(std::string_view xml);
};

}  // namespace frun
