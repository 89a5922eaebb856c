#include "core/connector/curl_transfer.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "core/data/error.hpp"

namespace frun {
namespace {

/// libcurl leaves these variables to the program.
const char* ca_bundle_from_environment() {
  for (const char* name : {"CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    const char* file = std::getenv(name);
    if (file != nullptr && *file != '\0') return file;
  }
  return nullptr;
}

}  // namespace

CurlTransfer::CurlTransfer() {
  initialize();
  easy_.reset(curl_easy_init());
  if (!easy_) throw RunError("cannot start libcurl");
  if (const char* bundle = ca_bundle_from_environment()) set(CURLOPT_CAINFO, bundle);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_QUICK_EXIT, 1L);  // A stop does not wait for a name lookup.
  set(CURLOPT_ERRORBUFFER, error_.data());
}

void CurlTransfer::initialize() {
  static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  check(kInitialized);
}

void CurlTransfer::check(CURLcode code) {
  if (code != CURLE_OK) throw RunError(fmt::format("libcurl: {}", curl_easy_strerror(code)));
}

std::string CurlTransfer::cause(CURLcode code) const {
  std::string text = error_[0] != '\0' ? error_.data() : curl_easy_strerror(code);
  if (code == CURLE_PEER_FAILED_VERIFICATION) {
    text += " (CURL_CA_BUNDLE names the file of trusted authorities)";
  }
  return text;
}

bool CurlTransfer::is_transient(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM: return true;
    default: return false;
  }
}

}  // namespace frun
