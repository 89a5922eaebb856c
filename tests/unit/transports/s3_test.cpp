#include <doctest/doctest.h>

#include "core/data/error.hpp"
#include "transports/s3/s3_listing.hpp"
#include "transports/s3/s3_settings.hpp"

namespace frun {
namespace {

TEST_CASE("a bucket is named in the host on AWS, and in the path elsewhere") {
  const auto url = [](const S3Settings& settings) { return settings.bucket_url(); };
  CHECK(url({"sales", "us-west-1"}) == "https://sales.s3.us-west-1.amazonaws.com");
  CHECK(url({"sales", "cn-north-1"}) == "https://sales.s3.cn-north-1.amazonaws.com.cn");
  CHECK(url({"a.b", "us-west-1"}) == "https://s3.us-west-1.amazonaws.com/a.b");
  CHECK(url({"sales", "r", "http://127.0.0.1:9000/s3/"}) == "http://127.0.0.1:9000/s3/sales");
  CHECK(url({"sales", "r", "https://store.example", false}) == "https://sales.store.example");
}

TEST_CASE("a listing's keys are decoded only if it says that they are encoded") {
  const auto key = [](const std::string& more) {
    return S3Page::parse(
               "<ListBucketResult><Contents><Key>a+b%2B%0A&amp;</Key><Size>1</Size>"
               "</Contents>" +
               more + "</ListBucketResult>")
        .objects.at(0)
        .key;
  };
  CHECK(key("<EncodingType>url</EncodingType>") == "a b+\n&");
  CHECK(key("") == "a+b%2B%0A&");
}

TEST_CASE("a listing that is not whole never passes for a short one") {
  for (const char* xml :
       {"", "<html/>", "<ListBucketResult><Contents><Key>a</Key><Size>1</Size></Contents>",
        "<ListBucketResult><Contents><Key>a</Key></Contents></ListBucketResult>",
        "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>"}) {
    CHECK_THROWS_AS(S3Page::parse(xml), RunError);
  }
}

}  // namespace
}  // namespace frun
