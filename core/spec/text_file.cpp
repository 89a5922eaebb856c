#include "core/spec/text_file.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "core/sql/characters.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

/// The offset of the first NUL or malformed character, or the size.
size_t valid_text_prefix(std::string_view text) {
  size_t at = 0;
  while (const auto character = first_character(text.substr(at))) {
    if (character->code == 0) break;
    at += character->size;
  }
  return at;
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path, const Span& named_at) {
  const auto fault = [&](std::string_view cause, std::string hint = {}) {
    return DiagnosticError(named_at, fmt::format("cannot read {}: {}", path.string(), cause),
                           std::move(hint));
  };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file) throw fault(std::generic_category().message(errno));

  std::string text;
  std::array<char, 1 << 16> buffer;
  while (const size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    if (text.size() + size > kMaxTextFileBytes) {
      throw fault(fmt::format("it is larger than {} MiB", kMaxTextFileBytes >> 20));
    }
    text.append(buffer.data(), size);
  }
  if (std::ferror(file.get())) throw fault(std::generic_category().message(errno));

  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw fault("it is UTF-16 text", "save it as UTF-8");
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.find('\r') != std::string::npos) {
    absl::StrReplaceAll({{"\r\n", "\n"}, {"\r", "\n"}}, &text);
  }
  if (const size_t valid = valid_text_prefix(text); valid < text.size()) {
    const auto line = std::ranges::count(std::string_view(text).substr(0, valid), '\n') + 1;
    throw fault(fmt::format("line {} is not UTF-8 text", line), "save it as UTF-8");
  }
  return text;
}

}  // namespace frun
