#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace frun {

/// Replaces references to the entities that a DOCTYPE declares, which pugixml would leave as text.
/// It reads nothing but its arguments, so an external entity is never loaded.
class XmlEntities {
 public:
  static constexpr size_t kMaxDepth = 16;
  /// A record's entities may stand for this many bytes, and kGrowth times its own.
  static constexpr size_t kFreeBytes = 4096;
  static constexpr size_t kGrowth = 10;

  /// Takes the declarations of `doctype`, which may be empty, in place of any others.
  void declare(std::string_view doctype);

  /// Appends `text` to `out`, with only the references that pugixml knows. False for one that is
  /// malformed, unknown, external or past a limit; `fault` then says which.
  bool expand(std::string_view text, std::string& out, std::string& fault);

 private:
  bool copy(std::string_view text, size_t depth, std::string& out, std::string& fault);
  bool replace(std::string_view name, size_t depth, std::string& out, std::string& fault);

  std::string doctype_;
  /// Nothing for an external one.
  std::map<std::string, std::optional<std::string>, std::less<>> entities_;
  size_t budget_ = 0;
};

}  // namespace frun
