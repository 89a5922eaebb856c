#include "core/connector/change_writer.hpp"
#include "tests/unit/formats/format_fixture.hpp"

namespace frun {
namespace {

WeightedRow person(int64_t id, const char* name, int64_t weight = 1) {
  return {{id, name != nullptr ? Value(std::string(name)) : Value()}, weight};
}

EncodeTarget people_view() { return {people_table().schema}; }

TEST_CASE("JSON output is one compact change a line, repeated for its weight") {
  CHECK(
      encode_rows("json", "{}", people_view(), {person(1, "a\"\n\x01é", -1), person(2, nullptr, 2)})
          .bytes ==
      R"({"delete":{"id":1,"name":"a\"\n\u0001é"}}
{"insert":{"id":2,"name":null}}
{"insert":{"id":2,"name":null}}
)");
  CHECK_THROWS_AS(encode_rows("json", "{}", people_view(), {person(1, "a", int64_t{1} << 40)}),
                  RunError);
}

TEST_CASE("values in JSON and CSV output") {
  const EncodeTarget view{{{"D", decimal_type(10, 3)},
                           {"t", {TypeId::Timestamp}},
                           {"b", {TypeId::Varbinary}},
                           {"f", {TypeId::Double}}},
                          true};
  const std::vector<WeightedRow> rows{{{int64_t{1500}, int64_t{1'500'000}, std::string("\x01\xFF"),
                                        std::numeric_limits<double>::infinity()}}};
  CHECK(encode_rows("json", R"({"update_format":"raw"})", view, rows).bytes ==
        "{\"D\":1.5,\"t\":\"1970-01-01 00:00:01.500\",\"b\":[1,255],\"f\":\"inf\"}\n");
  CHECK(encode_rows("json", R"({"decimals":"string"})", view, rows)
            .bytes.starts_with(R"({"insert":{"D":"1.5",)"));
  CHECK(encode_rows("csv", "{}", view, rows).bytes == "1.5,1970-01-01 00:00:01.500,01ff,inf,1\n");
}

TEST_CASE("CSV output keeps NULL and the empty string apart") {
  CHECK(encode_rows("csv", "{}", people_view(),
                    {person(1, nullptr, -2), person(2, ""), person(3, "NULL"), person(4, "a,\"")})
            .bytes == "1,,-2\n2,\"\",1\n3,\"NULL\",1\n4,\"a,\"\"\",1\n");
  const DecodeTarget table = table_of({TypeId::Varchar});
  const std::string lone = encode_rows("csv", R"({"weights":false})", {table.schema, true},
                                       {{{Value()}}, {{std::string()}}, {{std::string(" ")}}})
                               .bytes;
  CHECK(TestInput("csv", "{}", table).read(lone).rows == Lines{"NULL", "''", "' '"});
}

TEST_CASE("final contents are plain rows") {
  EncodeTarget view = people_view();
  view.final_contents = true;
  view.schema[1].name = "a,b";
  CHECK(encode_rows("csv", "{}", view, {person(1, "a", 2)}).bytes == "id,\"a,b\"\n1,a\n1,a\n");
  CHECK(encode_rows("json", "{}", view, {person(1, "a")}).bytes == "{\"id\":1,\"a,b\":\"a\"}\n");
}

TEST_CASE("a form without deletes is refused for a view that can delete") {
  const auto& formats = test_formats().output_formats;
  const EncodeTarget view{table_of({TypeId::Varchar}).schema};
  CHECK_FALSE(formats.create("json", R"({"update_format":"raw"})")->check(view).empty());
  CHECK_FALSE(formats.create("csv", R"({"weights":false})")->check(view).empty());
  CHECK_FALSE(formats.create("raw")->check(view).empty());
}

TEST_CASE("a message holds one change, or several to one key") {
  EncodeTarget view{table_of({TypeId::Integer}).schema, true, false, true};
  const std::vector<WeightedRow> rows{{{int64_t{1}}, 3}, {{int64_t{2}}}, {{int64_t{3}}}};
  const OutputChunk single = encode_rows("csv", "{}", view, rows, {7, 7, 8});
  CHECK(messages_of(single) == Lines{"1,3\n", "2,1\n", "3,1\n"});
  CHECK(single.key_hashes == std::vector<uint64_t>{7, 7, 8});

  const OutputChunk packed =
      encode_rows("csv", R"({"weights":false,"buffer_size_records":2})", view, rows, {7, 8, 8});
  CHECK(messages_of(packed) == Lines{"1\n1\n", "1\n", "2\n3\n"});
  CHECK(packed.key_hashes == std::vector<uint64_t>{7, 7, 8});

  const char* arrays = R"({"update_format":"raw","array":true,"buffer_size_records":4})";
  const Lines expected{"[{\"v\":1},{\"v\":1},{\"v\":1},{\"v\":2}]\n", "[{\"v\":3}]\n"};
  CHECK(messages_of(encode_rows("json", arrays, view, rows)) == expected);
  view.messages = false;
  CHECK(encode_rows("json", arrays, view, rows).bytes == expected[0] + expected[1]);
}

TEST_CASE("a packed message is bounded in bytes") {
  EncodeTarget view = people_view();
  view.messages = true;
  const std::string name(ChangeWriter::kFullGroupBytes / 2, 'x');
  CHECK(encode_rows("json", R"({"buffer_size_records":100})", view, {person(1, name.c_str(), 6)})
            .message_ends.size() == 3);
}

TEST_CASE("what is written reads back the same") {
  struct Trip {
    const char* format;
    const char* out;
    const char* in;
  };
  const Schema schema = every_type();
  unsigned seed = 0;
  for (const Trip& trip :
       {Trip{"json", "{}", "{}"}, Trip{"json", R"({"array":true,"decimals":"string"})", "{}"},
        Trip{"csv", "{}", R"({"weights":true})"},
        Trip{"csv", R"({"delimiter":":"})", R"({"weights":true,"delimiter":":"})"}}) {
    const std::vector<WeightedRow> rows = awkward_rows(500, ++seed);
    const Decoded decoded = TestInput(trip.format, trip.in, test_table(schema))
                                .read(encode_rows(trip.format, trip.out, {schema}, rows).bytes);
    REQUIRE(decoded.reasons == Lines{});
    REQUIRE(decoded.rows.size() == rows.size());
    for (size_t i = 0; i < rows.size(); ++i) REQUIRE(decoded.rows[i] == show_row(schema, rows[i]));
  }
}

}  // namespace
}  // namespace frun
