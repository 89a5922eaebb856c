#include "cli/version.hpp"

#include <absl/strings/str_replace.h>
#include <bzlib.h>
#include <curl/curl.h>
#include <fmt/core.h>
#include <gmp.h>
#include <libpq-fe.h>
#include <librdkafka/rdkafka.h>
#include <lzma.h>
#include <microhttpd.h>
#include <openssl/crypto.h>
#include <utf8proc.h>
#include <zlib.h>
#include <zmq.h>
#include <zstd.h>

#include <utility>
#include <vector>

namespace frun {
namespace {

#if defined(__AVX2__)
constexpr std::string_view kProcessors = "for processors with AVX2 (x86-64-v3)";
#else
constexpr std::string_view kProcessors = "for any processor of this architecture";
#endif

/// Those that can tell their version, which an upgrade may have changed since the build.
std::vector<std::pair<std::string_view, std::string>> loaded_libraries() {
  int major = 0;
  int minor = 0;
  int patch = 0;
  zmq_version(&major, &minor, &patch);
  const std::string bzip2 = BZ2_bzlibVersion();  // A date follows it.
  return {
      {"librdkafka", rd_kafka_version_str()},
      {"libcurl", curl_version_info(CURLVERSION_NOW)->version},
      {"OpenSSL", OpenSSL_version(OPENSSL_VERSION_STRING)},
      {"libpq", fmt::format("{}.{}", PQlibVersion() / 10000, PQlibVersion() % 10000)},
      {"libmicrohttpd", MHD_get_version()},
      {"ZeroMQ", fmt::format("{}.{}.{}", major, minor, patch)},
      {"zlib", zlibVersion()},
      {"zstd", ZSTD_versionString()},
      {"liblzma", lzma_version_string()},
      {"bzip2", bzip2.substr(0, bzip2.find(','))},
      {"GMP", gmp_version},
      {"utf8proc", utf8proc_version()},
  };
}

}  // namespace

std::string version_text() {
  std::string text = fmt::format("feldera-run {}\n{}\nRuns with:", FRUN_VERSION, kProcessors);
  for (const auto& [name, version] : loaded_libraries()) {
    text += fmt::format("\n  {} {}", name, version);
  }
  return text + "\nBuilt with:\n  " + absl::StrReplaceAll(FRUN_BUILT_WITH, {{",", "\n  "}});
}

}  // namespace frun
