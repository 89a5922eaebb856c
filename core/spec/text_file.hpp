#pragma once

#include <filesystem>
#include <string>

#include "core/sql/source_text.hpp"

namespace frun {

/// Of a spec, a SQL file or a file that a reference names.
inline constexpr size_t kMaxTextFileBytes = size_t{64} << 20;

/// Reads UTF-8 text, without a byte-order mark and with every line ending as "\n". Throws a
/// DiagnosticError that points at `named_at`, and quotes nothing from the file.
std::string read_text_file(const std::filesystem::path& path, const Span& named_at);

}  // namespace frun
