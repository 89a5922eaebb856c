#pragma once

#include <curl/curl.h>

#include <array>
#include <memory>
#include <string>
#include <type_traits>

// Only for source files: it brings in libcurl's header.

namespace frun {

template <class T, auto kRelease>
using CurlHandle = std::unique_ptr<T, std::integral_constant<decltype(kRelease), kRelease>>;

/// A libcurl handle that verifies certificates, uses no signals, and explains its failures.
class CurlTransfer {
 public:
  CurlTransfer();
  CurlTransfer(const CurlTransfer&) = delete;
  CurlTransfer& operator=(const CurlTransfer&) = delete;

  CURL* get() const { return easy_.get(); }

  template <class T>
  void set(CURLoption option, T value) {
    check(curl_easy_setopt(get(), option, value));
  }

  /// Why the last call ended with `code`.
  std::string cause(CURLcode code) const;
  /// Another attempt may end otherwise.
  static bool is_transient(CURLcode code);
  /// Must precede other calls of libcurl that make a handle.
  static void initialize();

 private:
  static void check(CURLcode code);

  std::array<char, CURL_ERROR_SIZE> error_{};
  CurlHandle<CURL, curl_easy_cleanup> easy_;
};

}  // namespace frun
