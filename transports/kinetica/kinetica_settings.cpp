#include "transports/kinetica/kinetica_settings.hpp"

#include "core/connector/http_request.hpp"

namespace frun {

std::string KineticaSettings::table() const {
  return collection.empty() ? table_name : collection + '.' + table_name;
}

void check_kinetica_settings(KineticaSettings& settings, const OptionCheck& check) {
  std::string& url = settings.url;
  const bool has_user = url.find('@') != std::string::npos;
  url = url.substr(0, url.find(';'));
  while (url.ends_with('/')) url.pop_back();
  if (has_user) {
    check.fail("url", "bad URL: it holds an @", "give `username` and `password` instead");
  } else if (url.find_first_of("?#") != std::string::npos) {
    check.fail("url", "bad URL: it has a query or a fragment");
  } else if (const std::string fault = check_http_url(url); !fault.empty()) {
    check.fail("url", "bad URL: " + fault);
  }

  // To the server, an empty name or a star stands for all tables.
  if (settings.table_name.empty() || settings.table_name == "*") {
    check.fail("table_name", "table_name must name one table");
  } else if (!settings.collection.empty() && settings.table_name.find('.') != std::string::npos) {
    check.fail("collection", "table_name already names a schema", "remove one of the two");
  }
  if (settings.username.empty() && !settings.password.empty()) {
    check.fail("password", "a password needs a username");
  }
}

}  // namespace frun
