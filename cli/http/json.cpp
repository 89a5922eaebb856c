#include "cli/http/json.hpp"

#include "core/data/json_writer.hpp"
#include "core/runtime/terminal_text.hpp"

namespace frun::http {

Json::Json(std::string_view text) : text_(json_quoted(as_valid_utf8(text))) {}

Json Json::object(std::initializer_list<Member> members) {
  Json json;
  json.text_ = "{}";
  for (const auto& [key, value] : members) json.add(key, value);
  return json;
}

Json Json::array(const std::vector<Json>& items) {
  Json json;
  json.text_ = "[";
  for (const Json& item : items) {
    if (&item != items.data()) json.text_ += ',';
    json.text_ += item.text_;
  }
  json.text_ += ']';
  return json;
}

Json& Json::add(std::string_view key, const Json& value) {
  text_.pop_back();
  if (text_.size() > 1) text_ += ',';
  text_.append(json_quoted(key)).append(":").append(value.text_).append("}");
  return *this;
}

}  // namespace frun::http
