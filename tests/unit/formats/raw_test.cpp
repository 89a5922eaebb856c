#include "tests/unit/formats/format_fixture.hpp"

namespace frun {
namespace {

constexpr const char* kRawLines = R"({"mode":"lines"})";

TEST_CASE("a raw blob is a whole stream or a message") {
  const TestInput text("raw", "{}", table_of({TypeId::Varchar}));
  CHECK(text.read_every_way("\xEF\xBB\xBF"
                            "a\r\nb\n")
            .rows == Lines{"'a\r\nb\n'"});
  CHECK(text.read("").rows == Lines{});
  CHECK(text.read_messages({"a\nb", "", "c"}).rows == Lines{"'a\nb'", "''", "'c'"});
  CHECK(text.read("a\xFF").rejected_for("VARBINARY"));
  const TestInput bytes("raw", "{}", table_of({TypeId::Varbinary}));
  CHECK(bytes.read_every_way("\xFF\xFE\n").rows == Lines{"x'fffe0a'"});
}

TEST_CASE("raw lines of text lose their line ends, and lines of bytes only the LF") {
  const TestInput text("raw", kRawLines, table_of({TypeId::Varchar}));
  const Decoded decoded = text.read_every_way("\xEF\xBB\xBF a\r\n\r\n\n\xC3\nlast");
  CHECK(decoded.rows == Lines{"' a'", "'last'"});
  CHECK(decoded.rejects == Lines{"\xC3"});
  CHECK(text.read_so_far("a\nb").rows == Lines{"'a'"});
  CHECK(text.read_messages({"a\nb", "c"}).rows == Lines{"'a'", "'b'", "'c'"});
  const TestInput bytes("raw", kRawLines, table_of({TypeId::Varbinary}));
  CHECK(bytes.read_every_way("\xEF\xBB\xBF\r\n\n\r\n").rows == Lines{"x'efbbbf0d'", "x'0d'"});
}

TEST_CASE("raw input fills one column, and the others take their defaults") {
  DecodeTarget table = people_table();
  table.defaults[0] = int64_t{7};
  TestInput input("raw", R"({"column_name":"NAME"})", table);
  CHECK(input.format().check(table.schema).empty());
  CHECK(input.read("a").rows == Lines{"7, 'a'"});
  for (const char* options : {"{}", R"({"column_name":"id"})", R"({"column_name":"other"})"}) {
    CHECK_FALSE(TestInput("raw", options, table).format().check(table.schema).empty());
  }
}

TEST_CASE("raw output writes values as they are, and refuses what it cannot hold") {
  EncodeTarget view{table_of({TypeId::Varchar}).schema, true};
  const std::vector<WeightedRow> rows{
      {{std::string("a")}, 2}, {{std::string()}}, {{std::string("b")}}};
  CHECK(encode_rows("raw", kRawLines, view, rows).bytes == "a\na\n\nb\n");
  CHECK_THROWS_WITH(encode_rows("raw", "{}", view, {{{Value()}}}), doctest::Contains("NULL"));
  CHECK_THROWS_WITH(encode_rows("raw", kRawLines, view, {{{std::string("a\nb")}}}),
                    doctest::Contains("line break"));
  view.messages = true;
  CHECK(messages_of(encode_rows("raw", "{}", view, rows)) == Lines{"a", "a", "", "b"});
}

}  // namespace
}  // namespace frun
