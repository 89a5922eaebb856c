#include "transports/s3/s3_input.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/connector/registry.hpp"
#include "transports/s3/read_ahead.hpp"
#include "transports/s3/s3_bucket.hpp"

namespace frun {
namespace {

/// `open` cannot be stopped, so it leaves a slow server to `run`.
constexpr std::chrono::seconds kS3ProbeTimeout{3};
constexpr int64_t kMaxS3Fetches = 64;
constexpr const char* kS3ListedNote = "listed";

struct S3InputOptions : DownloadOptions, S3Settings {
  std::optional<std::string> key;
  std::optional<std::string> prefix;
  size_t max_concurrent_fetches = 8;
  std::optional<uint64_t> max_retries;
  bool ignores_changes = false;
};

/// Each object that has been read whole has a note of this name, which holds its versions: that of
/// the listing, and that of the response, which some gateways spell otherwise.
std::string s3_object_note(const std::string& key) { return '/' + key; }

std::string s3_version(const std::string& etag) {
  return fmt::format("<{}>", absl::StrReplaceAll(etag, {{"\"", ""}}));
}

class S3Input final : public Source {
 public:
  explicit S3Input(S3InputOptions options) : options_(std::move(options)) {}

  SourceInfo info(bool once) const override { return {.positional = once}; }

  std::string identity() const override {
    return fmt::format("s3://{}/{}", options_.bucket_name,
                       options_.key ? *options_.key : *options_.prefix + '*');
  }

  bool share(Replica replica) override {
    if (options_.prefix) replica_ = replica;
    return options_.prefix.has_value();
  }

  void resume(const InputPosition& position) override { position_ = position; }

  void open(bool once) override {
    once_ = once;
    options_.complete_from_environment();
    bucket_.emplace(options_);
    connections_.emplace();
    try {
      list_more({*connections_, kS3ProbeTimeout});
    } catch (const TransientError&) {
      // `run` asks again.
    }
  }

  void run(Feed& feed, const std::stop_token& stop) override {
    const S3Bucket::Caller caller{*connections_, std::chrono::seconds(options_.stall_timeout_secs),
                                  stop};
    Retry retry(retry_patience(once_, options_.retry_timeout_secs), feed);
    if (options_.max_retries) retry.limit(*options_.max_retries);
    while (!is_listed_) {
      if (!retry.run([&] { list_more(caller); }, stop)) return;
    }
    // A later run must not fail for lack of objects, though none fell to this replica.
    if (objects_.empty()) feed.set_note(kS3ListedNote, "true");
    drop_finished();
    uint64_t bytes = 0;
    for (const S3Object& object : objects_) bytes += object.size;
    feed.expect_bytes(bytes);

    const size_t resumed = put_unfinished_first() ? 1 : 0;
    S3ReadAhead ahead(*bucket_, std::span(objects_).subspan(resumed),
                      options_.max_concurrent_fetches, caller.timeout, stop);
    const InputPosition start;
    for (size_t i = 0; i < objects_.size() && !stop.stop_requested(); ++i) {
      const S3Object& object = objects_[i];
      feed.flush();
      const std::optional<FetchedBody> body = i < resumed ? std::nullopt : ahead.next();
      Download download(bucket_->object(object.key, caller), options_,
                        i < resumed ? position_ : start, feed);
      if (body) {
        download.give(*body);
      } else if (!download.run(retry, stop)) {
        return;
      }
      feed.leave_stream(true);
      feed.set_note(s3_object_note(object.key),
                    s3_version(object.etag) + s3_version(download.etag()));
    }
  }

 private:
  /// Makes one request.
  void list_more(const S3Bucket::Caller& caller) {
    if (options_.prefix) {
      page_ = bucket_->list(*options_.prefix, page_, caller);
    } else if (std::optional<S3Object> object = bucket_->find(*options_.key, caller)) {
      page_.objects = {std::move(*object)};
    }
    for (const S3Object& object : page_.objects) {
      has_matched_ = true;
      // State relies on this hash being the same in every release.
      if (replica_.owns(Fingerprint::of(object.key).hash)) objects_.push_back(object);
    }
    is_listed_ = page_.token.empty();
    if (!is_listed_ || has_matched_ || !position_.notes.empty()) return;
    throw RunError(options_.key ? "there is no object " + identity()
                                : "there is no object to read in " + identity());
  }

  /// Also drops the empty objects that stand for folders.
  void drop_finished() {
    std::erase_if(objects_, [this](const S3Object& object) {
      const std::string versions = position_.note(s3_object_note(object.key));
      if (versions.empty()) return object.size == 0;
      if (options_.ignores_changes || absl::StrContains(versions, s3_version(object.etag))) {
        return true;
      }
      throw RunError(fmt::format(
          "{} has changed since an earlier run read it\n  hint: restore it, or start over with "
          "--fresh; `on_object_change: ignore` keeps its old rows, and does not read it again",
          bucket_->name_of(object.key)));
    });
  }

  /// False if no object was left in its middle.
  bool put_unfinished_first() {
    if (!position_.stream || position_.stream->offset == 0) return false;
    const auto unfinished = std::ranges::find_if(objects_, [&](const S3Object& object) {
      return bucket_->name_of(object.key) == position_.stream->name;
    });
    if (unfinished == objects_.end()) {
      throw_stream_changed(position_.stream->name, *position_.stream);
    }
    std::rotate(objects_.begin(), unfinished, unfinished + 1);
    return true;
  }

  S3InputOptions options_;
  Replica replica_;
  InputPosition position_;
  bool once_ = false;
  /// These two are set by `open`.
  std::optional<S3Bucket> bucket_;
  std::optional<HttpConnections> connections_;
  S3Page page_;
  bool is_listed_ = false;
  bool has_matched_ = false;
  /// This replica's.
  std::vector<S3Object> objects_;
};

void check_s3_input(const S3InputOptions& options, const OptionCheck& check) {
  options.check(check);
  if (options.key.has_value() == options.prefix.has_value()) {
    check.fail("prefix", "give one of `key` and `prefix`", "`prefix: \"\"` reads the whole bucket");
  } else if (options.key && options.key->empty()) {
    check.fail("key", "`key` is empty", "`prefix: \"\"` reads the whole bucket");
  }
}

}  // namespace

void register_s3_input(ConnectorRegistry& registry) {
  using Options = S3InputOptions;
  registry.add_input<S3Input>(with_download_options(
      ConnectorSpec<Options>("s3_input", "Reads objects from S3, or a service with its API.")
          .required("bucket_name", &Options::bucket_name, "Bucket to read.")
          .optional("key", &Options::key, "Read this one object.")
          .optional("prefix", &Options::prefix,
                    "Read all objects whose keys start with this, which may be empty.")
          .optional("region", &Options::region,
                    "Unset, `AWS_REGION`, `AWS_DEFAULT_REGION` or `us-east-1`.")
          .optional("endpoint_url", &Options::endpoint_url,
                    "The service's URL. Unset, `AWS_ENDPOINT_URL_S3`, `AWS_ENDPOINT_URL` or AWS.")
          .secret()
          .optional("force_path_style", &Options::force_path_style,
                    "Name the bucket in the path, not in the host. Unset, that is so with an "
                    "endpoint, and for a name with a dot.")
          .optional("aws_access_key_id", &Options::aws_access_key_id, "Unset, `AWS_ACCESS_KEY_ID`.")
          .secret()
          .optional("aws_secret_access_key", &Options::aws_secret_access_key,
                    "Unset, `AWS_SECRET_ACCESS_KEY`.")
          .secret()
          .optional("aws_session_token", &Options::aws_session_token,
                    "For temporary credentials. With those of the environment, "
                    "`AWS_SESSION_TOKEN`.")
          .secret()
          .optional("no_sign_request", &Options::no_sign_request,
                    "Send no credentials, as for a public bucket.")
          .optional("max_concurrent_fetches", &Options::max_concurrent_fetches,
                    "How many objects of up to 4 MiB are fetched at a time.",
                    between(1, kMaxS3Fetches))
          .optional("max_retries", &Options::max_retries,
                    "Fail after so many retries in a row without progress, also in a live run. "
                    "Unset, only `retry_timeout_secs` ends them.")
          .choice("on_object_change", &Options::ignores_changes,
                  "Whether an object that has changed since an earlier run read it stops the run, "
                  "or keeps its old rows.",
                  {{"stop", false}, {"ignore", true}})
          .validate(check_s3_input)
          .example("Read an object of a public bucket",
                   R"({"bucket_name": "feldera-basics-tutorial", "key": "vendor.json", )"
                   R"("region": "us-west-1", "no_sign_request": true})")
          .example("Read a folder from a server of one's own",
                   R"({"bucket_name": "sales", "prefix": "2024/", )"
                   R"("endpoint_url": "http://127.0.0.1:9000"})")));
}

}  // namespace frun
