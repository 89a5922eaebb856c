#include "core/connector/local_number.hpp"

#include <fmt/core.h>

#include "core/data/text.hpp"
#include "core/data/text_scanner.hpp"

namespace frun {
namespace {

bool accept_group_sign(TextScanner& scanner, char other_sign) {
  return scanner.accept(other_sign) || scanner.accept(' ') || scanner.accept('\'') ||
         scanner.accept_word("\u00a0") || scanner.accept_word("\u202f") ||
         scanner.accept_word("\u2019");
}

}  // namespace

bool to_plain_number(std::string_view text, char decimal_separator, std::string& plain) {
  const char other_sign = decimal_separator == '.' ? ',' : '.';
  TextScanner scanner(trim_ascii_space(text));
  plain = scanner.sign() < 0 ? "-" : "";
  const std::string_view first = scanner.digits();
  plain += first;
  const bool may_group = !first.empty() && first.size() <= 3 && first[0] != '0';
  while (may_group && accept_group_sign(scanner, other_sign)) {
    const std::string_view group = scanner.digits();
    if (group.size() != 3) return false;
    plain += group;
  }
  if (scanner.accept(decimal_separator)) plain += '.';
  plain += scanner.rest();
  return scanner.rest().find_first_of(".,+-") != 0 &&
         scanner.rest().find_first_of(".,") == std::string_view::npos;
}

std::string local_number_hint(std::string_view text, std::optional<char> decimal_separator) {
  const auto reads = [text](char separator, std::string& plain) {
    return to_plain_number(text, separator, plain) && parse_double(plain);
  };
  std::string with_point;
  std::string with_comma;
  if (decimal_separator) {
    if (reads(*decimal_separator, with_point)) return {};
    return fmt::format("`decimal_separator` is \"{}\"", *decimal_separator);
  }
  if (parse_double(text)) return {};
  const bool point_reads = reads('.', with_point);
  const bool comma_reads = reads(',', with_comma);
  if (point_reads && comma_reads && with_point != with_comma) {
    return fmt::format(
        R"(it is ambiguous: set `decimal_separator` to "." for {}, or to "," for {})",
        excerpt(with_point), excerpt(with_comma));
  }
  if (!point_reads && !comma_reads) return {};
  return fmt::format("set `decimal_separator` to \"{}\" to read it as {}", point_reads ? '.' : ',',
                     excerpt(point_reads ? with_point : with_comma));
}

}  // namespace frun
