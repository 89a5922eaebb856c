#include "core/functions/native/libraries.hpp"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <dlfcn.h>
#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "core/data/hash.hpp"
#include "core/functions/native/feldera_run.h"
#include "core/functions/native/native_call.hpp"
#include "core/sql/diagnostic.hpp"

namespace frun {
namespace {

std::string native_shape(const DataType& type, const Span& span);

std::string native_shapes(std::span<const Field> fields, const Span& span) {
  const auto append = [&](std::string* out, const Field& field) {
    *out += native_shape(field.type, span);
  };
  return "(" + absl::StrJoin(fields, ", ", append) + ")";
}

/// How a signature spells `type`.
std::string native_shape(const DataType& type, const Span& span) {
  switch (type.id) {
    case TypeId::Array: return "array" + native_shapes(type.fields(), span);
    case TypeId::Map: return "map" + native_shapes(type.fields(), span);
    case TypeId::Row: return "row" + native_shapes(type.fields(), span);
    case TypeId::Variant:
      throw DiagnosticError(span, "a native function cannot take or give a VARIANT",
                            "pass it as text, with TO_JSON and PARSE_JSON");
    default: break;
  }
  switch (native_kind(type)) {
    case FRUN_BOOLEAN: return "boolean";
    case FRUN_INTEGER: return "integer";
    case FRUN_WIDE: return "wide";
    case FRUN_REAL: return "real";
    default: return "bytes";
  }
}

bool same_signature(const std::string& a, const std::string& b) {
  return absl::StrReplaceAll(a, {{" ", ""}}) == absl::StrReplaceAll(b, {{" ", ""}});
}

}  // namespace

void NativeLibraries::load(const std::filesystem::path& path, const Span& span) {
  const auto fail = [&](std::string_view reason, std::string hint) {
    throw DiagnosticError(span,
                          fmt::format("cannot load the library {}: {}", path.string(), reason),
                          std::move(hint));
  };
  // An absolute path keeps dlopen from searching elsewhere.
  std::error_code error;
  const std::string file = std::filesystem::canonical(path, error);
  if (error) fail(error.message(), "build it first; a relative path starts at the spec's folder");
  if (!std::filesystem::is_regular_file(file, error)) fail("it is not a file", {});
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    fail(absl::StrReplaceAll(dlerror(), {{file + ": ", ""}}), "build it with cc -shared -fPIC");
  }
  libraries_.push_back({path, handle});
}

const frun_function& NativeLibraries::find(const std::string& name, const Schema& parameters,
                                           const DataType& result, const Span& span) const {
  const std::string signature =
      native_shapes(parameters, span) + " -> " + native_shape(result, span);
  const std::string definition = fmt::format("FRUN_FUNCTION({}, \"{}\")", name, signature);
  const std::string symbol = "frun_function_" + name;
  const frun_function* function = nullptr;
  std::string_view owner;
  for (const auto& [path, handle] : libraries_) {
    const auto* found = static_cast<const frun_function*>(dlsym(handle, symbol.c_str()));
    if (found == nullptr || found == function) continue;
    if (function != nullptr) {
      throw DiagnosticError(span,
                            fmt::format("function \"{}\" is in both {} and {}", name, owner, path));
    }
    function = found;
    owner = path;
  }

  if (function == nullptr && has_faulty_) throw DiagnosticError(Diagnostics{});
  if (libraries_.empty()) {
    throw DiagnosticError(
        span, fmt::format("function \"{}\" has no body, and the spec names no library", name),
        "add AS and an expression, or list a shared library under \"libraries\"");
  }
  if (function == nullptr) {
    throw DiagnosticError(
        span, fmt::format("function \"{}\" has no body, and no library exports {}", name, symbol),
        "define it with " + definition);
  }
  if (function->abi_version != FRUN_ABI_VERSION) {
    throw DiagnosticError(
        span,
        fmt::format("function \"{}\" in {} was built for version {} of feldera_run.h, not {}", name,
                    owner, function->abi_version, FRUN_ABI_VERSION),
        "build the library again with this release's header");
  }
  if (!same_signature(function->signature, signature)) {
    throw DiagnosticError(span,
                          fmt::format("function \"{}\" in {} has the signature \"{}\"", name, owner,
                                      function->signature),
                          "these types need " + definition);
  }
  return *function;
}

uint64_t library_fingerprint(const frun_function& function) {
  Dl_info library{};
  if (dladdr(&function, &library) == 0) return 0;
  std::ostringstream bytes;
  bytes << std::ifstream(library.dli_fname).rdbuf();
  return static_cast<uint64_t>(fingerprint_bytes(bytes.view()));
}

}  // namespace frun
