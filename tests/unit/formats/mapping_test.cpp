#include "core/connector/mapping.hpp"

#include <fmt/core.h>

#include "core/connector/source_value.hpp"
#include "tests/unit/formats/format_fixture.hpp"

namespace frun {
namespace {

/// The value of one CSV field under these options, or the reason for its reject.
std::string mapped_value(DataType type, const std::string& options, std::string_view text) {
  const Decoded decoded =
      TestInput("csv", fmt::format(R"({{"delimiter":"|",{}}})", options), table_of(type))
          .read(text);
  return decoded.rows.empty() ? decoded.reasons.at(0) : decoded.rows[0];
}

std::string mapped_time(TypeId type, std::string_view format, std::string_view text,
                        std::string_view zone = "UTC") {
  return mapped_value({type}, fmt::format(R"("date_format":"{}","timezone":"{}")", format, zone),
                      text);
}

std::string mapping_fault(std::string_view format, std::string options) {
  try {
    return TestInput(format, std::move(options), people_table())
        .format()
        .check(people_table().schema);
  } catch (const DiagnosticError& error) {
    return error.what();
  }
}

std::string converted(DataType type, const SourceValue& value) {
  ItemWriter out;
  if (add_converted(out, type, value, {})) return format_value(type, out.item().value(type));
  CHECK(out.size() == 0);
  return cannot_convert(type, value, {});
}

#define CHECK_HOLDS(text, words) CHECK(doctest::String((text).c_str()) == doctest::Contains(words))

TEST_CASE("Java patterns, strftime formats and POSIX times") {
  const std::string moment = "TIMESTAMP '2024-04-03 14:05:06'";
  for (const auto& [format, text] : std::vector<std::pair<const char*, const char*>>{
           {"dd-MM-yyyy HH:mm:ss", "03-04-2024 14:05:06"},
           {"dd-MM-yyyy hh:mm:ss", "03-04-2024 14:05:06"},
           {"M/d/yy h:mm:ss a", " 4/3/24 2:05:06 pm "},
           {"yyyyMMddHHmmssSSS", "20240403140506000"},
           {"EEE, d MMM yyyy HH:mm:ss z", "Wed, 3 Apr 2024 14:05:06 GMT"},
           {"yyyy-MM-dd'T'HH:mm[:ss][.SSS]XXX", "2024-04-03T16:05:06+02:00"},
           {"d MMMM yyyy 'o''clock' HH:mm:ss VV", "3 April 2024 o'clock 16:05:06 Europe/Paris"},
           {"%d/%m/%Y %T.%f %z", "03/04/2024 09:05:06.000 -0500"},
           {"%s", "1712153106"},
           {"POSIX", "1712153106"},
           {"POSIXMILLIS", "1.712153106e12"}}) {
    INFO(format);
    CHECK(mapped_time(TypeId::Timestamp, format, text) == moment);
  }
  CHECK(mapped_time(TypeId::Timestamp, "POSIX", "-0.5") == "TIMESTAMP '1969-12-31 23:59:59.500'");
  CHECK(mapped_time(TypeId::Timestamp, "dd.MM.yyyy", "03.04.2024") ==
        "TIMESTAMP '2024-04-03 00:00:00'");
  CHECK(mapped_time(TypeId::Time, "h:mm a", "12:05 AM") == "TIME '00:05:00'");
  CHECK(mapped_time(TypeId::Time, "dd.MM.yyyy", "12:05:00") == "TIME '12:05:00'");
}

TEST_CASE("a time that does not fit its format is never guessed at") {
  for (const char* text :
       {"31/02/2024", "03/13/2024", "03/04/24", "03/04/2024 10:00", "2024-04-03"}) {
    CHECK_HOLDS(mapped_time(TypeId::Date, "dd/MM/yyyy", text), "does not fit the `date_format`");
  }
  CHECK_HOLDS(mapped_time(TypeId::Timestamp, "POSIX", "1e30"), "does not fit");
  CHECK_HOLDS(mapped_time(TypeId::Timestamp, "d/M/yyyy H:mm z", "3/4/2024 1:00 XYZ"), "no offset");
}

TEST_CASE("a timezone applies to times that name none") {
  const auto in_new_york = [](TypeId type, const char* format, const char* text) {
    return mapped_time(type, format, text, "America/New_York");
  };
  CHECK(in_new_york(TypeId::Timestamp, "ISO", "2024-01-15 12:00:00") ==
        "TIMESTAMP '2024-01-15 17:00:00'");
  CHECK(in_new_york(TypeId::Timestamp, "ISO", "2024-07-15 12:00:00") ==
        "TIMESTAMP '2024-07-15 16:00:00'");
  CHECK(in_new_york(TypeId::Timestamp, "ISO", "2024-07-15T12:00:00Z") ==
        "TIMESTAMP '2024-07-15 12:00:00'");
  CHECK(in_new_york(TypeId::Timestamp, "POSIX", "0") == "TIMESTAMP '1970-01-01 00:00:00'");
  CHECK(in_new_york(TypeId::Date, "POSIX", "0") == "DATE '1969-12-31'");
  CHECK(in_new_york(TypeId::Date, "ISO", "2024-03-10") == "DATE '2024-03-10'");
  for (const char* text : {"2024-03-10 02:30:00", "2024-11-03 01:30:00"}) {
    CHECK_HOLDS(in_new_york(TypeId::Timestamp, "ISO", text), "skip that time or show it twice");
  }
}

TEST_CASE("a reject names the option that settles the value") {
  const std::string plain = R"("headers":false)";
  CHECK_HOLDS(mapped_value({TypeId::Date}, plain, "03/04/2024"), R"("dd/MM/yyyy" or "MM/dd/yyyy")");
  CHECK_HOLDS(mapped_value({TypeId::Timestamp}, plain, "25.04.2024 10:00"),
              R"("dd.MM.yyyy HH:mm")");
  CHECK_HOLDS(mapped_value({TypeId::Timestamp}, plain, "1712153106"), "POSIX");
  CHECK_HOLDS(mapped_value({TypeId::Integer}, plain, "1,234"),
              R"("." for 1234, or to "," for 1.234)");
  CHECK_HOLDS(mapped_value({TypeId::Double}, plain, "1.234,5"), R"(`decimal_separator` to ",")");
}

TEST_CASE("decimal separators, and groups of thousands") {
  const auto number = [](char separator, const char* text) {
    return mapped_value(decimal_type(12, 2), fmt::format(R"("decimal_separator":"{}")", separator),
                        text);
  };
  CHECK(number(',', "-1.234.567,5") == "-1234567.50");
  CHECK(number(',', "1\u00a0234") == "1234.00");
  CHECK(number('.', "1,234.5") == "1234.50");
  CHECK(number('.', "1.5e2") == "150.00");
  for (const char* text : {"1.5", "0.123", "1234.567", "1.23,4", "1,2,3", "+-1"}) {
    CHECK_HOLDS(number(',', text), "cannot read");
  }
}

TEST_CASE("times within nested values follow their column's format") {
  CHECK(mapped_value(array_type({TypeId::Date}), R"("date_format":"yyyyMMdd")",
                     R"([20240403,"20240404"])") == "ARRAY[DATE '2024-04-03', DATE '2024-04-04']");
}

TEST_CASE("faults in a mapping are found before reading") {
  CHECK_HOLDS(mapping_fault("csv", R"({"columns":[{"target":"nane"}]})"), R"(did you mean "name")");
  CHECK_HOLDS(mapping_fault("csv", R"({"columns":[{"target":"id"},{"target":"ID"}]})"), "twice");
  CHECK_HOLDS(mapping_fault("csv", R"({"columns":[{"target":"id","date_format":"POSIX"}]})"),
              "takes no");
  CHECK_HOLDS(mapping_fault("csv", R"({"columns":[{"target":"id","source":"a","index":1}]})"),
              "only one");
  CHECK_HOLDS(mapping_fault("csv", R"({"columns":[{"target":"id","path":"$.a"}]})"), "no paths");
  CHECK_HOLDS(mapping_fault("csv", R"({"date_format":"yyyy-mm-dd"})"), "the month is MM");
  CHECK_HOLDS(mapping_fault("csv", R"({"date_format":"YYYY-MM-dd"})"), "yyyy");
  CHECK_HOLDS(mapping_fault("csv", R"({"date_format":"MM/yyyy"})"), "neither");
  CHECK_HOLDS(mapping_fault("csv", R"({"timezone":"localtime"})"), "no time zone");
  for (const char* path : {"$..a", "$.a[*]", "$.a[-1]", "$['a'", "$a", ""}) {
    CHECK_HOLDS(mapping_fault(
                    "json", fmt::format(R"({{"columns":[{{"target":"id","path":"{}"}}]}})", path)),
                "no JSONPath");
  }
}

TEST_CASE("a source value fits a type only if nothing is lost") {
  CHECK(converted({TypeId::TinyInt}, SourceValue::decimal({1200, 2})) == "12");
  CHECK(converted({TypeId::BigInt}, SourceValue::float64(3e9)) == "3000000000");
  CHECK(converted(decimal_type(9, 8), SourceValue::float32(0.1F)) == "0.10000000");
  CHECK(converted(decimal_type(4, 1), SourceValue::decimal({125, 2})) == "1.2");
  CHECK(converted({TypeId::Varchar}, SourceValue::instant(0)) == "1970-01-01 00:00:00+00:00");
  CHECK(converted({TypeId::Timestamp}, SourceValue::date(1)) == "1970-01-02 00:00:00");
  CHECK(converted(kVariantType, SourceValue::integer(-3)) == "-3");
  CHECK(converted(kUuidType, SourceValue::binary("0123456789abcdef")) ==
        "30313233-3435-3637-3839-616263646566");
  CHECK_HOLDS(converted({TypeId::TinyInt}, SourceValue::integer(128)), "out of range");
  CHECK_HOLDS(converted({TypeId::Integer}, SourceValue::float64(1.5)), "fraction");
  CHECK_HOLDS(converted({TypeId::Real}, SourceValue::float64(1e300)), "out of range");
  CHECK_HOLDS(converted({TypeId::Varchar}, SourceValue::binary("\xff")), "not UTF-8");
  CHECK_HOLDS(converted({TypeId::Timestamp}, SourceValue::integer(5)), "POSIX");
  CHECK_HOLDS(converted({TypeId::Timestamp}, SourceValue::instant(int128{1} << 64)),
              "out of range");
  CHECK_HOLDS(converted({TypeId::Integer}, SourceValue::boolean(true)), "cannot read true");
}

#undef CHECK_HOLDS

}  // namespace
}  // namespace frun
