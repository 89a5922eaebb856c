#include <random>

#include "formats/json/json_scanner.hpp"
#include "tests/unit/formats/format_fixture.hpp"

namespace frun {
namespace {

TestInput json_people(std::string options = "{}") {
  return {"json", std::move(options), people_table()};
}

/// Reads `value` first through the parser, and then through a learned shape.
std::string json_value(DataType type, const std::string& value) {
  const std::string record = "{\"v\":" + value + "}\n";
  const Decoded twice = TestInput("json", "{}", table_of(type)).read("{\"v\":null}\n" + record);
  const Decoded once = TestInput("json", "{}", table_of(type)).read(record);
  CHECK(twice.reasons == once.reasons);
  if (once.rows.empty()) return "rejected";
  CHECK(twice.rows.back() == once.rows[0]);
  return once.rows[0];
}

DecodeTarget stock_table() {
  DecodeTarget table = test_table({{"id", {TypeId::Integer}, false},
                                   {"name", {TypeId::Varchar}, false},
                                   {"count", {TypeId::Integer}}});
  table.defaults[2] = int64_t{5};
  return table;
}

TEST_CASE("JSON records may be laid out in any way") {
  for (const char* text : {
           "{\"id\":1,\"name\":\"a\"}\n{\"id\":2}\n",
           "\xEF\xBB\xBF{\"id\":1,\"name\":\"a\"}\r\n\r\n{\"id\":2}",
           R"({"name":"a","id":1} {"ID":2,"other":{"id":[3,{"x":"}"}]}})",
           "{\n  \"id\" : 1 ,\n  \"name\": \"a\"\n}\n{\n  \"id\": 2\n}\n",
           R"([{"id":1,"name":"a"},{"id":2,"name":null}])",
           "[\n  {\"\\u0069d\": 1, \"name\": \"a\"},\n  {\"id\": 2}\n]\n[]\n",
           R"([{"insert":{"id":1,"name":"a"}}] [{"table":"t","delete":null,"insert":{"id":2}}])",
       }) {
    const Decoded decoded = json_people().read_every_way(text);
    CHECK(decoded.rows == Lines{"1, 'a'", "2, NULL"});
    CHECK(decoded.reasons == Lines{});
  }
}

TEST_CASE("JSON values are read exactly, or rejected") {
  const DataType big{TypeId::BigInt};
  CHECK(json_value(big, "0") == "0");
  CHECK(json_value(big, "123456789012345") == "123456789012345");
  CHECK(json_value(big, "-9223372036854775808") == "-9223372036854775808");
  CHECK(json_value(big, "\" 42\"") == "42");
  for (const char* bad :
       {"9223372036854775808", "1.5", "1e3", "01", "+1", "-", "true", "\"\"", "[1]", "1x"}) {
    CAPTURE(bad);
    CHECK(json_value(big, bad) == "rejected");
  }
  CHECK(json_value({TypeId::TinyInt}, "128") == "rejected");
  CHECK(json_value(decimal_type(21, 0), "123456789012345678901") == "123456789012345678901");
  CHECK(json_value(decimal_type(38, 20), "0.12345678901234567891") == "0.12345678901234567891");
  CHECK(json_value(decimal_type(5, 2), "\"1.5e2\"") == "150.00");
  CHECK(json_value(decimal_type(5, 2), "1000") == "rejected");
  CHECK(json_value({TypeId::Double}, "-1.5E+2") == "-150.0");
  CHECK(json_value({TypeId::Double}, "NaN") == "NaN");
  CHECK(json_value({TypeId::Double}, "1.") == "rejected");
  CHECK(json_value({TypeId::Boolean}, "true") == "TRUE");
  CHECK(json_value({TypeId::Boolean}, "1") == "rejected");
  CHECK(json_value({TypeId::Varchar}, R"("\"\u00e9\ud83d\ude00\/ é, and long enough\\")") ==
        "'\"é😀/ é, and long enough\\'");
  CHECK(json_value({TypeId::Varchar}, "1.50") == "'1.50'");
  for (const char* bad : {"[]", R"("\x")", R"("\ud83d")", "\"\xC3\"", "\"a\tb\""}) {
    CHECK(json_value({TypeId::Varchar}, bad) == "rejected");
  }
  CHECK(json_value({TypeId::Varbinary}, "[ 0, 10,255 ]") == "x'000aff'");
  for (const char* bad : {"[256]", "[01]", "[1,]", "\"00\""}) {
    CHECK(json_value({TypeId::Varbinary}, bad) == "rejected");
  }
  CHECK(json_value({TypeId::Timestamp}, "\"2024-02-25T12:12:33.5+02:00\"") ==
        "TIMESTAMP '2024-02-25 10:12:33.500'");
  CHECK(json_value({TypeId::Date}, "\"2023-02-29\"") == "rejected");
  CHECK(json_value({TypeId::Timestamp}, "1700000000") == "rejected");
}

TEST_CASE("a JSON reject names its cause") {
  const auto reject = [](const char* text) { return json_people().read(text); };
  CHECK(reject(R"({"id":"x"})").rejected_for(R"(column "id": cannot read "x" as INTEGER)"));
  CHECK(
      reject(R"({"id":1,"name":{"a":[1]} })").rejected_for(R"(cannot read {"a":[1]} as VARCHAR)"));
  CHECK(reject(R"({"id":null})").rejected_for("NOT NULL, but its value is NULL"));
  CHECK(reject(R"({"name":"a"})").rejected_for("NOT NULL, but its value is missing"));
  CHECK(reject(R"({"id":1,"ID":2})").rejected_for("given twice"));
  CHECK(reject(R"({"other":1})").rejected_for("none of the columns of table \"t\" (id, name)"));
  CHECK(reject(R"({"insert":{}})").rejected_for("none of the columns"));
  CHECK(reject(R"({"insert":{"id":1},"weight":-1})").rejected_for("no key \"weight\""));
  CHECK(reject(R"({"insert":{"id":1},"delete":{"id":1}})").rejected_for("only one of"));
  CHECK(reject(R"({"update":{"id":1}})").rejected_for("no primary key"));
  CHECK(reject("{\"id\":1,\"other\":\"\xFF\"}").rejected_for("UTF-8"));
  CHECK(reject(R"({"id":1,"other":[tru]})").rejected_for("near tru"));
  CHECK(reject(R"({"id":1,"other":"a":"b"})").rejected_for("malformed JSON"));
  CHECK(reject("id,name\n").rejected_for("a record is an object"));
  CHECK_THROWS_WITH(reject("\xFF\xFE{"), doctest::Contains("UTF-16"));
}

TEST_CASE("a rejected JSON record leaves nothing in the next row") {
  CHECK(json_people()
            .read(R"({"name":null,"id":"x"} {"id":1,"name":"a"} {"name":"b"} {"id":2})")
            .rows == Lines{"1, 'a'", "2, NULL"});
}

TEST_CASE("a quoted column matches only its own case") {
  const TestInput input(
      "json", "{}", test_table({{"Id", {TypeId::Integer}, true, true}, {"id", {TypeId::Integer}}}));
  CHECK(input.read(R"({"Id":1,"ID":2} {"id":3})").rows == Lines{"1, 2", "NULL, 3"});
}

TEST_CASE("JSON changes to a keyed table") {
  DecodeTarget table = stock_table();
  table.primary_key = {0};
  const TestInput input("json", "{}", table);
  const Decoded decoded = input.read_every_way(R"(
      {"insert":{"id":1,"name":"a"}} {"update":{"id":1,"count":null}} {"update":{"id":1,"count":2}}
      {"update":{"id":1,"name":"b","count":3}} {"delete":{"id":1}} {"delete":{"id":2,"name":null}})");
  CHECK(decoded.rows == Lines{"1, 'a', 5", "1, _, NULL", "1, _, 2", "1, 'b', 3",
                              "-1 x 1, NULL, NULL", "-1 x 2, NULL, NULL"});
  CHECK(input.read(R"({"delete":{"name":"a"}})").rejected_for("key column \"id\" is missing"));
  CHECK(input.read(R"({"update":{"id":1,"name":null}})").rejected_for("NOT NULL"));
}

TEST_CASE("a keyless delete names a whole row, and an append-only table takes none") {
  DecodeTarget table = stock_table();
  const char* text = R"({"delete":{"id":1,"name":"a"}})";
  CHECK(TestInput("json", "{}", table).read(text).rows == Lines{"-1 x 1, 'a', 5"});
  CHECK(TestInput("json", "{}", table).read(R"({"delete":{"id":1}})").rejected_for("\"name\""));
  table.append_only = true;
  CHECK(TestInput("json", "{}", table).read(text).rejected_for("append-only"));
}

TEST_CASE("JSON columns that are not decoded are checked only for NULL") {
  DecodeTarget table = stock_table();
  table.columns = {2};
  const TestInput input("json", "{}", table);
  const Decoded decoded = input.read_every_way(
      R"({"id":123456789012345678901,"name":[],"count":1} {"id":null,"name":"","count":2})");
  CHECK(decoded.rows == Lines{"1"});
  CHECK(decoded.rejected_for("NOT NULL"));
}

TEST_CASE("the first JSON record settles the form") {
  const std::string plain = "{\"id\":1}\n";
  const std::string envelope = "{\"insert\":{\"id\":2}}\n";
  CHECK(json_people().read_every_way(plain + envelope).rejected_for("`update_format` is \"raw\""));
  CHECK(json_people().read_every_way(envelope + plain).rejects == Lines{"{\"id\":1}"});
  CHECK(json_people().read_every_way("{\"x\":1}\n{\"id\":\n" + envelope + envelope).rows.size() ==
        2);
  CHECK(json_people(R"({"update_format":"raw"})").read(envelope + plain).rows == Lines{"1, NULL"});
  CHECK(json_people().read_messages({"", envelope, plain}).rows == Lines{"2, NULL"});

  const auto can_delete_after = [](std::string_view head) {
    TestInput input = json_people();
    input.format().preview(people_table().schema, head);
    return input.format().can_delete();
  };
  CHECK_FALSE(can_delete_after("\xEF\xBB\xBF[" + plain + ",{\"id\""));
  CHECK(can_delete_after(envelope));
  CHECK(can_delete_after("{\"id\":1,"));
  CHECK(can_delete_after("\xFF\xFE"));
}

TEST_CASE("a column may be called insert") {
  const TestInput input("json", "{}", test_table({{"insert", {TypeId::Integer}}}));
  CHECK(input.read(R"({"insert":1} {"insert":null})").rows == Lines{"1", "NULL"});
  CHECK(input.read(R"({"insert":{"insert":1}} {"delete":{"insert":1}})").rows ==
        Lines{"1", "-1 x 1"});
}

TEST_CASE("a JSON line that is cut off anywhere costs only itself") {
  const std::string record = R"({"id":9,"x":[{"id":8},[]],"name":"a\"}"})";
  for (const char* options : {"{}", R"({"lines":"single"})"}) {
    for (size_t size = 1; size < record.size(); ++size) {
      const std::string cut = record.substr(0, size);
      const Decoded decoded =
          json_people(options).read_every_way("{\"id\":1}\n" + cut + "\n{\"id\":2}\n{\"id\":3}\n");
      CHECK(decoded.rows == Lines{"1, NULL", "2, NULL", "3, NULL"});
      CHECK(decoded.rejects == Lines{cut});
    }
  }
}

TEST_CASE("a malformed element of a JSON array costs only itself") {
  const Decoded line =
      json_people().read_every_way(R"([null,{"id":1},{id:2},{"id":3,},"x", {"id":4}])");
  CHECK(line.rows == Lines{"1, NULL", "4, NULL"});
  CHECK(line.rejects == Lines{"null", "{id:2}", R"({"id":3,})", R"("x")"});

  const std::string broken = "{\n    \"name\": \"cut\n    \"x\": [\n      {\"id\": 8}\n    ]\n  },";
  const Decoded pretty =
      json_people().read_every_way("[\n  " + broken + "\n  {\n    \"id\": 1\n  }\n]\n");
  CHECK(pretty.rows == Lines{"1, NULL"});
  CHECK(pretty.rejects == Lines{broken});
}

TEST_CASE("a JSON record is handed on as soon as it is whole") {
  CHECK(json_people().read_so_far("{\"id\":1}\n{\"id\":2}\n").rows.size() == 2);
  CHECK(json_people().read_so_far("[{\"id\":1},{\"id\":2},{\"id\"").rows.size() == 2);
  CHECK(json_people().read_so_far("{\"name\":\"a\nnoise\n").rejects.size() == 2);
  CHECK(json_people(R"({"lines":"single"})").read_so_far("{\"id\":\n").rejected_for("`lines`"));
}

TEST_CASE("no JSON record spans two messages") {
  const Decoded decoded =
      json_people().read_messages({R"({"id":1}{"id":2})", R"({"id":3)", "4}",
                                   R"({"id":5,"name":"a)", R"("})", "\xEF\xBB\xBF[{\"id\":6}]"});
  CHECK(decoded.rows == Lines{"1, NULL", "2, NULL", "6, NULL"});
  CHECK(decoded.rejects.size() == 4);
}

TEST_CASE("JSON nesting is limited") {
  const auto nested = [](size_t depth) {
    return R"({"id":1,"x":)" + std::string(depth - 1, '[') + std::string(depth - 1, ']') + "}\n";
  };
  const Decoded decoded =
      json_people().read(nested(2) + nested(kMaxJsonDepth) + nested(kMaxJsonDepth + 1) + nested(2));
  CHECK(decoded.rows.size() == 3);
  CHECK(decoded.rejected_for("128 levels"));
}

TEST_CASE("a huge JSON record that trickles in is scanned once") {
  const std::string text = R"({"id":1,"x":")" + std::string(2'000'000, 'x') + "\"}";
  std::vector<size_t> cuts;
  for (size_t cut = 0; cut < text.size(); cut += 40) cuts.push_back(cut);
  CHECK(json_people().read(text, cuts).rows == Lines{"1, NULL"});
}

TEST_CASE("JSON rows fill several batches") {
  std::string text = R"({"insert":{"id":0,"x":")" + std::string(30'000, 'x') + "\"}}";
  Lines expected{"0, NULL"};
  for (int id = 1; id < 5000; ++id) {
    text += (id % 1000 == 0 ? "{\"delete\":{\"id\":" : "{\"insert\":{\"id\":") +
            std::to_string(id) + "}}";
    expected.push_back((id % 1000 == 0 ? "-1 x " : "") + std::to_string(id) + ", NULL");
  }
  CHECK(json_people().read(text).rows == expected);
}

constexpr std::string_view kJsonDamage = "{}[]\",:\\\n\n 01.e-nu\t\xC3";

TEST_CASE("damaged JSON reads the same wherever it is cut") {
  const Lines samples{
      "{\"id\":1,\"name\":\"a\\\\\"}\n{\"id\":2,\"x\":[{\"id\":3}]}\r\n{\"id\":4}\n{\"id\":5} "
      "{\"id\":6}\n",
      "[\n {\n  \"id\": 1,\n  \"x\": [\n   {\"id\": 2}\n  ]\n },\n {\"id\": 3},\n {\"id\": "
      "4}\n]\n"};
  for (unsigned seed = 0; seed < 60; ++seed) {
    json_people(seed % 5 == 0 ? R"({"lines":"single"})" : "{}")
        .read_every_way(damaged(samples[seed % 2], kJsonDamage, seed));
  }
}

TEST_CASE("learned JSON shapes read what the parser reads") {
  const Lines rows{R"({"id":10,"name":"ann","count":123456789})",
                   R"({"id":10,"count":null,"name":"é\n\u00e9"})",
                   R"({"id": 7, "x": {"a": [1.5e3, "b", {}], "c": true}, "name": "b"})",
                   R"({"id":7,"a key that is longer than a vector":-0.5,"name":"b"})"};
  for (unsigned seed = 0; seed < 600; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    for (int i = 0; i < 12; ++i) {
      const std::string& row = rows[random() % rows.size()];
      const std::string record =
          seed % 2 == 0 ? row : (random() % 2 == 0 ? "{\"insert\":" : "{\"delete\":") + row + "}";
      text += (i > 3 ? damaged(record, kJsonDamage, random()) : record) + "\n";
    }
    DecodeTarget table = stock_table();
    if (seed % 3 == 0) table.columns = {1};
    const TestInput input("json", seed % 5 == 0 ? R"({"lines":"single"})" : "{}", table);
    // A chunk of one record has no shape to go by.
    INFO(text);
    REQUIRE(input.read(text) == input.read(text, {}, 1));
  }
}

TEST_CASE("a nested value may span lines only where records may") {
  const DecodeTarget table = table_of(array_type(array_type({TypeId::Integer})));
  const std::string_view text = "{\"v\":[[1]]}\n{\"v\":[[2],\n  null]}\n{\"v\": [[]]}\n";
  CHECK(TestInput("json", "{}", table).read_every_way(text).rows ==
        Lines{"ARRAY[ARRAY[1]]", "ARRAY[ARRAY[2], NULL]", "ARRAY[ARRAY[]]"});
  CHECK(TestInput("json", R"({"lines": "single"})", table).read_every_way(text).rows ==
        Lines{"ARRAY[ARRAY[1]]", "ARRAY[ARRAY[]]"});
}

}  // namespace
}  // namespace frun
