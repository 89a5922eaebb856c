#include "cli/export/object_names.hpp"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include "core/data/hash.hpp"

namespace frun {
namespace {

constexpr size_t kMaxSubdomainBytes = 253;

void check_subdomain(const std::string& name, const char* what, const Span& span,
                     Diagnostics& faults) {
  static const RE2 pattern(R"([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)");
  if (name.size() <= kMaxSubdomainBytes && RE2::FullMatch(name, pattern)) return;
  faults.push_back({span, fmt::format("Kubernetes does not take this name for a {}", what),
                    R"(use lower-case letters and digits, with "-" or "." between them)"});
}

}  // namespace

std::string object_name(const std::string& pipeline) {
  // A label has 63.
  constexpr size_t kWholeBytes = 52;
  constexpr size_t kShortenedBytes = 43;
  std::string name = absl::AsciiStrToLower(pipeline);
  RE2::GlobalReplace(&name, RE2("[^a-z0-9]+", RE2::Latin1), "-");
  const auto trim = [&] { RE2::GlobalReplace(&name, "^-|-$", ""); };
  trim();
  if (!name.empty() && name.size() <= kWholeBytes &&
      std::ranges::all_of(pipeline, absl::ascii_isascii)) {
    return name;
  }
  name.resize(std::min(name.size(), kShortenedBytes));
  trim();
  return fmt::format("{}-{}", name.empty() ? "pipeline" : name, short_digest(pipeline));
}

std::string short_digest(std::string_view bytes) {
  return fmt::format("{:08x}", static_cast<uint32_t>(fingerprint_bytes(bytes)));
}

std::string data_key(const std::string& text) {
  static const RE2 unfit(R"([^-\w.]|^\.$|^\.\.)", RE2::Latin1);
  std::string key = text.substr(0, kMaxSubdomainBytes);
  RE2::GlobalReplace(&key, unfit, "_");
  return key.empty() ? "_" : key;
}

std::string unique_data_key(const std::string& text, std::set<std::string>& taken) {
  std::string key = data_key(text);
  for (size_t number = 2; !taken.insert(key).second; ++number) {
    key = data_key(fmt::format("{}-{}", number, text));
  }
  return key;
}

void check_secret_name(const std::string& name, const Span& span, Diagnostics& faults) {
  check_subdomain(name, "Secret", span, faults);
}

void check_deployed_names(Survey& survey) {
  for (const Setting& setting : survey.settings) {
    if (setting.section != "deploy" || setting.text.empty()) continue;
    if (setting.option.ends_with("secret")) {
      check_secret_name(setting.text, setting.span, survey.spec.faults);
    } else if (setting.option == "storage_class") {
      check_subdomain(setting.text, "storage class", setting.span, survey.spec.faults);
    }
  }
  // This also keeps a registry's user and password out.
  const std::string& image = survey.spec.deploy.image;
  if (image.empty() || RE2::FullMatch(image, R"([\w\[][-\w.:/\]]*(@\w+:[0-9a-fA-F]+)?)")) return;
  survey.refuse({}, "the image is not of the form [REGISTRY/]NAME[:TAG][@DIGEST]",
                "a registry's credentials go in the Secret that `deploy.pull_secret` names");
}

}  // namespace frun
