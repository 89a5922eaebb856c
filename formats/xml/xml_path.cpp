#include "formats/xml/xml_path.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "formats/xml/xml_names.hpp"

namespace frun {
namespace {

/// Takes a name, but no axis, from the front of `path`.
std::string_view take_xpath_name(TextScanner& path) {
  const std::string_view name = leading_xml_name(path.rest());
  if (name.find("::") != std::string_view::npos || name.ends_with(':')) return {};
  return path.take_while(continues_xml_name, name.size());
}

std::vector<XmlRecordPath::Step> plain_record_steps(std::string_view text) {
  std::vector<XmlRecordPath::Step> steps;
  bool skips_levels = false;
  TextScanner path(text);
  while (path.accept('/')) {
    const bool at_any_depth = path.accept('/');
    const std::string_view name = path.accept('*') ? "*" : take_xpath_name(path);
    if (name.empty()) return {};
    steps.push_back({std::string(name), at_any_depth});
    skips_levels |= at_any_depth;
  }
  // Records within records are noticed by their name.
  const bool is_plain = path.at_end() && steps.size() <= XmlRecordPath::kMaxSteps &&
                        !(skips_levels && steps.back().name == "*");
  return is_plain ? steps : std::vector<XmlRecordPath::Step>();
}

/// It may say so of a path that stays within its record.
bool xpath_may_leave_record(std::string_view text) {
  constexpr std::array<std::string_view, 6> kWaysOut{
      "..", "ancestor", "parent::", "preceding", "following", "lang("};
  char quote = 0;
  char previous = ' ';
  for (size_t at = 0; at < text.size(); previous = text[at++]) {
    const char c = text[at];
    if (quote != 0 || c == '"' || c == '\'') {
      if (quote == 0 || c == quote) quote = quote == 0 ? c : '\0';
      continue;
    }
    const bool follows_step = continues_xml_name(previous) ||
                              std::string_view("])*/").find(previous) != std::string_view::npos;
    const auto starts_here = [&](std::string_view way) { return text.substr(at).starts_with(way); };
    if ((c == '/' && !follows_step) || std::ranges::any_of(kWaysOut, starts_here)) return true;
  }
  return false;
}

}  // namespace

std::shared_ptr<const pugi::xpath_query> compile_xpath(const std::string& text) {
  try {
    return std::make_shared<pugi::xpath_query>(text.c_str());
  } catch (const pugi::xpath_exception& error) {
    std::string fault = error.what();
    fault[0] = to_ascii_lower(fault[0]);
    throw std::invalid_argument(fmt::format("this is not XPath 1.0: {}", fault));
  }
}

XmlRecordPath::XmlRecordPath(std::string written) : text(std::move(written)) {
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  if (text == "." || text == "/" || text.starts_with("./")) {
    text.replace(0, 1, "/*");
  } else if (!text.starts_with('/') && !text.starts_with('(')) {
    text.insert(0, "//");
  }
  query = compile_xpath(text);
  if (query->return_type() != pugi::xpath_type_node_set) {
    throw std::invalid_argument("this XPath gives a value, and not elements");
  }
  steps = plain_record_steps(text);
}

XmlColumnPath::XmlColumnPath(const std::string& text) : query(compile_xpath(text)) {
  TextScanner path(text);
  bool is_plain = true;
  do {
    if (children.empty() && path.accept_word("..")) {
      ++levels_up;
    } else if (path.accept('@')) {
      attribute = take_xpath_name(path);
      is_plain = !attribute->empty();
    } else if (!path.accept('.')) {
      is_plain = !children.emplace_back(take_xpath_name(path)).empty();
    }
  } while (is_plain && !attribute && path.accept('/'));

  if (!is_plain || !path.at_end()) {
    if (xpath_may_leave_record(text)) reach = XmlReach::Document;
    return;
  }
  query = nullptr;
  if (levels_up == 0) return;
  reach = children.empty() && attribute ? XmlReach::StartTags : XmlReach::Document;
}

}  // namespace frun
