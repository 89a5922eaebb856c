#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace frun::http {

/// The text of one JSON value, for the API's small replies. Bytes that are not UTF-8 become U+FFFD.
class Json {
 public:
  using Member = std::pair<std::string_view, Json>;

  Json() = default;
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool value) : text_(value ? "true" : "false") {}
  Json(std::integral auto number) : text_(std::to_string(number)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}

  static Json object(std::initializer_list<Member> members);
  static Json array(const std::vector<Json>& items);

  /// Adds a member to an object.
  Json& add(std::string_view key, const Json& value);

  const std::string& text() const { return text_; }

 private:
  std::string text_ = "null";
};

}  // namespace frun::http
