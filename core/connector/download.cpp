#include "core/connector/download.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <cstdlib>
#include <utility>

namespace frun {
namespace {

using HttpResult = HttpRequest::Outcome::Kind;

constexpr long kHttpOk = 200;
constexpr long kPartialContent = 206;
constexpr long kRangeNotSatisfiable = 416;

/// Fewer bytes are quicker to read than another request is to make.
constexpr uint64_t kWorthSkippingBytes = 1 << 20;

constexpr size_t kMaxRefusalBytes = 16 << 10;

constexpr const char* kUrlVersionNote = "version";

HttpRequest::Outcome body_changed() {
  return {HttpResult::Permanent, "its content changed while it was being read"};
}

/// These are told by their first bytes, and unpacked as those of a file are.
bool is_readable(const std::string& encoding) {
  const std::string name = absl::AsciiStrToLower(encoding);
  return name.empty() || name == "identity" || name == "gzip" || name == "x-gzip" || name == "zstd";
}

/// A validator that changes whenever a byte does (RFC 9110, 8.8), or nothing.
std::string strong_validator(const HttpRequest& get) {
  // Ranges would count compressed bytes.
  if (!get.header("Content-Encoding").empty()) return {};
  if (std::string tag = get.header("ETag"); !tag.empty()) return tag.starts_with("W/") ? "" : tag;
  const std::optional<int64_t> modified = get.date_header("Last-Modified");
  return modified && modified < get.date_header("Date") ? get.header("Last-Modified") : "";
}

}  // namespace

std::optional<FetchedBody> FetchedBody::of(HttpResource resource, size_t limit,
                                           const std::stop_token& stop) {
  resource.settings.unpacks = false;
  HttpRequest get(resource.url, resource.headers, resource.timeout, resource.settings);
  std::string bytes;
  if (get.collect(bytes, limit, stop).kind != HttpResult::Answered || get.status() != kHttpOk ||
      bytes.size() > limit || !is_readable(get.header("Content-Encoding"))) {
    return std::nullopt;
  }
  return FetchedBody{std::move(bytes), get.header("ETag"), strong_validator(get)};
}

class Download::Digest {
 public:
  Digest() { XXH3_64bits_reset(&state_); }

  void add(std::string_view bytes) { XXH3_64bits_update(&state_, bytes.data(), bytes.size()); }
  uint64_t value() const { return XXH3_64bits_digest(&state_); }

 private:
  XXH3_state_t state_{};
};

struct Download::Response {
  /// Of the bytes that had been delivered before.
  Digest repeated;
  bool begun = false;
  /// Where its next byte stands in the body.
  uint64_t position = 0;
  /// The size of the whole body, as a partial response gives it.
  uint64_t total = 0;
  std::string validator;
  bool skips_ahead = false;
  /// The start of the body, if the status is a refusal.
  std::optional<std::string> refusal;
  /// Why else we hung up.
  std::optional<HttpRequest::Outcome> failure;
};

Download::Download(HttpResource resource, const UnpackOptions& options,
                   const InputPosition& position, Feed& feed)
    : resource_(std::move(resource)),
      feed_(feed),
      resumed_from_(position.stream),
      intake_(feed, resource_.name, options, position.stream),
      delivered_digest_(std::make_unique<Digest>()) {
  resource_.settings.unpacks = false;
  if (position.stream) version_ = position.note(kUrlVersionNote);
}

Download::~Download() = default;

bool Download::run(Retry& retry, const std::stop_token& stop) {
  const auto attempt = [&] {
    const uint64_t delivered_before = delivered_;
    std::optional<HttpRequest::Outcome> outcome;
    while (!outcome) outcome = request(stop);
    if (outcome->kind != HttpResult::Answered) feed_.flush();
    if (delivered_ > delivered_before) retry.progressed();
    outcome->raise("cannot read " + resource_.name, retry_after_);
  };
  return retry.run(attempt, stop);
}

void Download::give(const FetchedBody& body) {
  etag_ = body.etag;
  feed_.set_note(kUrlVersionNote, body.validator);
  intake_.write(body.bytes);
  intake_.complete();
}

std::optional<HttpRequest::Outcome> Download::request(const std::stop_token& stop) {
  std::vector<std::string> headers = resource_.headers;
  if (!validator_.empty()) {
    headers.push_back(fmt::format("Range: bytes={}-", delivered_));
    headers.push_back("If-Range: " + validator_);
  }
  HttpRequest get(resource_.url, headers, resource_.timeout, resource_.settings);
  Response response;
  const auto on_body = [&](std::string_view bytes) {
    begin(response, get);
    if (response.refusal) {
      return resource_.explain && response.refusal->append(bytes).size() < kMaxRefusalBytes;
    }
    if (!response.failure) receive(response, bytes);
    return !response.failure && !response.skips_ahead;
  };
  HttpRequest::Outcome outcome = get.run({on_body, [this] { feed_.flush(); }}, stop);
  retry_after_ = get.retry_after();
  if (outcome.kind != HttpResult::Answered) return outcome;
  if (response.skips_ahead) return std::nullopt;
  begin(response, get);
  return end(response, get);
}

void Download::begin(Response& response, const HttpRequest& get) {
  if (std::exchange(response.begun, true)) return;
  const long status = get.status();
  response.validator = strong_validator(get);
  etag_ = get.header("ETag");
  if (!validator_.empty() && (status == kPartialContent || status == kRangeNotSatisfiable)) {
    begin_partial(response, get);
  } else if (status / 100 != 2 || status == kPartialContent) {
    response.refusal.emplace();
  } else if (const std::string encoding = get.header("Content-Encoding"); !is_readable(encoding)) {
    response.failure = {HttpResult::Permanent, "the body has the Content-Encoding " + encoding};
  } else if (intake_.missing() != 0 && !version_.empty() && !response.validator.empty() &&
             response.validator != version_) {
    fail_to_resume();
  } else if (const std::string length = get.header("Content-Length");
             resource_.is_whole_input && !length.empty()) {
    feed_.expect_bytes(std::strtoull(length.c_str(), nullptr, 10));
  }
}

void Download::begin_partial(Response& response, const HttpRequest& get) {
  const std::string range = get.header("Content-Range");
  const bool same_version = response.validator.empty() || response.validator == validator_;
  if (!same_version || !range.starts_with(fmt::format("bytes {}-", delivered_))) {
    validator_.clear();
    response.failure = {HttpResult::Transient, "the server did not send the rest as asked"};
    return;
  }
  response.position = delivered_;
  response.total = std::strtoull(range.c_str() + (range.rfind('/') + 1), nullptr, 10);
  response.validator = validator_;
}

void Download::receive(Response& response, std::string_view bytes) {
  if (response.position < delivered_) {
    const std::string_view repeated = bytes.substr(0, delivered_ - response.position);
    response.repeated.add(repeated);
    response.position += repeated.size();
    bytes.remove_prefix(repeated.size());
    if (response.position < delivered_) return;
    const bool same_version = !version_.empty() && response.validator == version_;
    if (!(skipped_ && same_version) && response.repeated.value() != delivered_digest_->value()) {
      response.failure = body_changed();
      return;
    }
  }
  validator_ = response.validator;
  delivered_digest_->add(bytes);
  delivered_ = response.position += bytes.size();
  if (version_ != validator_) feed_.set_note(kUrlVersionNote, version_ = validator_);
  intake_.write(bytes);
  if (intake_.differs()) fail_to_resume();
  if (const uint64_t size = intake_.skippable();
      size > kWorthSkippingBytes && !validator_.empty()) {
    intake_.skip(size);
    delivered_ += size;
    response.skips_ahead = skipped_ = true;
  }
}

void Download::fail_to_resume() const { throw_stream_changed(resource_.name, *resumed_from_); }

HttpRequest::Outcome Download::end(const Response& response, const HttpRequest& get) {
  if (response.refusal) {
    return resource_.explain ? resource_.explain(get, *response.refusal) : get.refusal();
  }
  if (response.failure) return *response.failure;
  if (response.position < delivered_) return body_changed();
  if (response.position < response.total) {
    return {HttpResult::Transient, "the server sent only a part of the rest"};
  }
  intake_.complete();
  if (intake_.missing() != 0 || intake_.differs()) fail_to_resume();
  return {};
}

}  // namespace frun
