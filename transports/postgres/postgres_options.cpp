#include "transports/postgres/postgres_options.hpp"

#include <libpq-fe.h>

#include <memory>

namespace frun {
namespace {

/// A password with a bare `@` or `/` ends up in these, which messages show.
bool is_misread_credential(std::string_view keyword, std::string_view value) {
  if (keyword == "port") return value.find_first_not_of("0123456789,") != value.npos;
  return keyword == "host" && value.find('@', 1) != value.npos;
}

/// Whether a URI has an `@` in what libpq takes for its path.
bool has_credentials_in_path(std::string_view uri) {
  const size_t scheme_end = uri.find("://");
  if (!uri.starts_with("postgres") || scheme_end == uri.npos) return false;
  const std::string_view rest = uri.substr(0, uri.find('?')).substr(scheme_end + 3);
  return rest.find('@', rest.find('/')) != rest.npos;
}

}  // namespace

void check_postgres_uri(const ConfigNode& node) {
  const std::string& uri = node.as_string();
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse(uri.c_str(), nullptr), PQconninfoFree);
  bool is_valid = parsed && !uri.empty() && !has_credentials_in_path(uri);
  for (const PQconninfoOption* option = parsed.get(); is_valid && option->keyword != nullptr;
       ++option) {
    is_valid = option->val == nullptr || !is_misread_credential(option->keyword, option->val);
  }
  if (is_valid) return;
  throw DiagnosticError(node.span, "this is no PostgreSQL URI, or has a parameter that libpq lacks",
                        "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for @, "
                        "%2F for / and %25 for % within them");
}

}  // namespace frun
