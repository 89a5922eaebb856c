#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/data/types.hpp"
#include "core/sql/source_text.hpp"

struct frun_function;

namespace frun {

/// The shared libraries that a spec names. They stay loaded until the process ends.
class NativeLibraries {
 public:
  /// Runs the library's initializers. Throws DiagnosticError at `span`.
  void load(const std::filesystem::path& path, const Span& span);
  /// Notes that a library could not be loaded, so that its functions add no faults of their own.
  void add_faulty() { has_faulty_ = true; }

  /// The one function of this name, which must fit the types. Throws DiagnosticError at `span`.
  const frun_function& find(const std::string& name, const Schema& parameters,
                            const DataType& result, const Span& span) const;

 private:
  struct Library {
    std::string path;
    void* handle;
  };

  std::vector<Library> libraries_;
  bool has_faulty_ = false;
};

/// Changes when the file of the library that has `function` does.
uint64_t library_fingerprint(const frun_function& function);

}  // namespace frun
