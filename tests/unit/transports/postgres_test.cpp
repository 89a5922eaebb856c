#include <doctest/doctest.h>

#include "core/connector/fields.hpp"
#include "core/data/text.hpp"
#include "transports/postgres/pgoutput_reader.hpp"

namespace frun {

TEST_CASE("every byte but NUL survives a row of COPY") {
  std::string text;
  for (int byte = 1; byte < 256; ++byte) text += {static_cast<char>(byte), '\\'};
  std::string row = "\t";
  append_copy_escaped(row, text);
  CHECK(row.find_first_of("\n\r") == row.npos);
  std::vector<std::string_view> values;
  split_copy_row(row += '\t', values);
  REQUIRE(values.size() == 3);
  std::string scratch;
  CHECK(copy_unescaped(values[1], scratch) == text);
}

TEST_CASE("PostgreSQL's nested text is read only if it is whole") {
  const DataType texts = array_type({TypeId::Varchar});
  const DataType type = array_type(row_type({{"n", {TypeId::Integer}, false}, {"s", texts}}));
  const std::string text = R"x({"(1,\"{\"\"a b\"\",NULL}\")",NULL,"(2,)"})x";
  PostgresTextReader reader;
  const std::optional<Item> item = reader.read(type, text);
  REQUIRE(item);
  CHECK(format_value(type, item->value(type)) ==
        R"([{"n":1,"s":["a b",null]},null,{"n":2,"s":null}])");

  for (size_t size = 0; size < text.size(); ++size) {
    CHECK_FALSE(reader.read(type, text.substr(0, size)));
  }
  for (const char* bad :
       {R"x({"(,{})"})x", R"x({"(1)"})x", R"x({"(1,,)"})x", "{{}}", "{}}", "[}"}) {
    CHECK_FALSE(reader.read(type, bad));
  }
}

TEST_CASE("state without the modifiers of types still tells a retyped column") {
  const std::string note = pack_fields(uint32_t{7}) + pack_fields(std::vector<uint32_t>{1700, 23});
  const CapturedTable before = CapturedTable::unpack(note);
  const CapturedTable now{7, {1700, 20}, {0xa0006, kNoTypeModifier}};
  CHECK(before.change_of(0, now) == CapturedTable::Change::None);
  CHECK(before.change_of(1, now) == CapturedTable::Change::Retyped);
  CHECK(CapturedTable::unpack(now.pack()) == now);
}

TEST_CASE("a replication message that ends early is an error") {
  using namespace std::string_view_literals;
  const DecodeTarget target{.schema = {{"id", {TypeId::Integer}}}, .defaults = {Value()}};
  const PostgresTable table{.oid = 7};
  PgoutputReader reader({target, table, {7, {23}}});
  const auto read = [&](std::string_view bytes) {
    ReplicationMessage message(bytes);
    return reader.read(message);
  };
  const auto update = "U\0\0\0\7O\0\1t\0\0\0\0011N\0\1t\0\0\0\0012"sv;
  CHECK_THROWS_AS(read(update), RunError);  // The table has not been described.
  for (const std::string_view bytes : {"R\0\0\0\7s\0t\0f\0\1\1id\0\0\0\0\x17\0\0\0\0"sv, update}) {
    for (size_t size = 0; size < bytes.size(); ++size) {
      CHECK_THROWS_AS(read(bytes.substr(0, size)), RunError);
    }
    CHECK(reader.records().empty());
    CHECK_FALSE(read(bytes));
  }
  CHECK_FALSE(reader.records().empty());
  CHECK(read("C\0\0\0\0\0\0\0\0\1\0\0\0\1\0\0\0\2"sv) == Lsn{0x1'0000'0002});
}

}  // namespace frun
