#include "transports/s3/s3_listing.hpp"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <pugixml.hpp>

#include "core/connector/http_request.hpp"
#include "core/data/error.hpp"

namespace frun {
namespace {

/// Null unless `xml` is well-formed and has that root.
pugi::xml_node load_s3_answer(pugi::xml_document& document, std::string_view xml,
                              const char* root) {
  // A key may be white space alone, or hold a carriage return.
  constexpr unsigned kOptions =
      pugi::parse_cdata | pugi::parse_escapes | pugi::parse_ws_pcdata_single;
  return document.load_buffer(xml.data(), xml.size(), kOptions) ? document.child(root)
                                                                : pugi::xml_node();
}

}  // namespace

S3Page S3Page::parse(std::string_view xml) {
  pugi::xml_document document;
  const pugi::xml_node result = load_s3_answer(document, xml, "ListBucketResult");
  if (!result) throw RunError("the answer is no S3 listing; check `endpoint_url`");

  S3Page page;
  const bool is_encoded = std::string_view(result.child_value("EncodingType")) == "url";
  for (const pugi::xml_node entry : result.children("Contents")) {
    S3Object object{.key = entry.child_value("Key"), .etag = entry.child_value("ETag")};
    if (object.key.empty() || !absl::SimpleAtoi(entry.child_value("Size"), &object.size)) {
      throw RunError("the listing has an object without a key or a size");
    }
    if (is_encoded) {
      std::ranges::replace(object.key, '+', ' ');
      object.key = percent_decoded(object.key);
    }
    page.objects.push_back(std::move(object));
  }
  if (!result.child("IsTruncated").text().as_bool()) return page;
  page.token = result.child_value("NextContinuationToken");
  if (page.token.empty()) {
    throw RunError("the listing breaks off with no way to go on; the server lacks ListObjectsV2");
  }
  return page;
}

S3Refusal S3Refusal::parse(std::string_view xml) {
  pugi::xml_document document;
  const pugi::xml_node error = load_s3_answer(document, xml, "Error");
  return {error.child_value("Code"), error.child_value("Message"), error.child_value("Region")};
}

}  // namespace frun
