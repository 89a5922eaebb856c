#include "formats/json/json_members.hpp"

namespace frun {

bool JsonMembers::next() {
  if (done_ || (done_ = accept(is_object_ ? '}' : ']'))) return false;
  if ((count_++ == 0 || accept(',')) && (!is_object_ || take_key())) {
    while (!rest_.empty() && is_json_space(rest_[0])) rest_.remove_prefix(1);
    const char* start = rest_.data();
    if (reader_.skip(rest_, kMaxJsonDepth - 1)) {
      value_ = {start, rest_.data()};
      return true;
    }
  }
  done_ = malformed_ = true;
  return false;
}

bool JsonMembers::accept(char c) {
  while (!rest_.empty() && is_json_space(rest_[0])) rest_.remove_prefix(1);
  if (!rest_.starts_with(c)) return false;
  rest_.remove_prefix(1);
  return true;
}

bool JsonMembers::take_key() {
  if (!accept('"')) return false;
  const char* start = rest_.data();
  const std::optional<std::string_view> key = take_json_string(rest_);
  if (!key) return false;
  key_ = key->data() == start ? *key : unescaped_.assign(*key);
  return accept(':');
}

}  // namespace frun
