#include "formats/json_tree.hpp"

namespace frun {

bool parse_json_tree(std::string_view text, rapidjson::Document& document) {
  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseValidateEncodingFlag;
  return !document.Parse<kFlags>(text.data(), text.size()).HasParseError();
}

const JsonTree* json_member(const JsonTree& tree, const char* name) {
  if (!tree.IsObject()) return nullptr;
  const auto found = tree.FindMember(name);
  return found == tree.MemberEnd() ? nullptr : &found->value;
}

std::string_view json_string_member(const JsonTree& tree, const char* name) {
  const JsonTree* member = json_member(tree, name);
  return member != nullptr && member->IsString() ? json_string_of(*member) : std::string_view();
}

std::optional<int64_t> json_integer_member(const JsonTree& tree, const char* name) {
  const JsonTree* member = json_member(tree, name);
  return member != nullptr && member->IsInt64() ? std::optional(member->GetInt64()) : std::nullopt;
}

std::span<const JsonTree> json_array_member(const JsonTree& tree, const char* name) {
  const JsonTree* member = json_member(tree, name);
  if (member == nullptr || !member->IsArray()) return {};
  return {member->Begin(), member->Size()};
}

}  // namespace frun
