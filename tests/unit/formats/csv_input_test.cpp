#include <array>
#include <random>

#include "formats/csv/csv_scanner.hpp"
#include "tests/unit/formats/format_fixture.hpp"

namespace frun {
namespace {

TestInput csv_people(std::string options = "{}") {
  return {"csv", std::move(options), people_table()};
}

TestInput csv_texts(std::string options = "{}") {
  const DataType text{TypeId::Varchar};
  return {"csv", std::move(options),
          test_table({{"name", text}, {"home_town", text}, {"note", text}})};
}

TEST_CASE("a CSV with quoted line breaks and CRLF reads the same when cut at any byte") {
  const Decoded decoded = csv_people().read_every_way(
      "\xEF\xBB\xBFid,name\r\n1,\"a\r\nb\"\r\n\r\n\"2\",\"say \"\"hi\"\", twice "
      "over\"\r\n3,\"\n\"\r4,5\" nail");
  CHECK(decoded.rows ==
        Lines{"1, 'a\r\nb'", "2, 'say \"hi\", twice over'", "3, '\n'", "4, '5\" nail'"});
  CHECK(decoded.records[0] == "1,\"a\r\nb\"");
  CHECK(decoded.reasons == Lines{});
}

TEST_CASE("the quick way past CSV records stops only where the scanner starts one") {
  const CsvDialect dialect;
  const std::array fields{"a",    "",     "\"b,\nc\"", "\"\"\"\"", "\"d\"\"e\"",
                          "\"\"", "f\"g", "\"h\"i",    "\"j"};
  std::mt19937 random(1);
  size_t skipped = 0;
  for (size_t round = 0; round < 2000; ++round) {
    std::string text;
    while (text.size() < 400) {
      text += fields[random() % (random() % 20 == 0 ? fields.size() : 6)];
      text += ",,\n"[random() % 3];
    }
    const size_t stop = skip_regular_csv(dialect, text, 0);
    size_t at = 0;
    while (at < stop) {
      at += is_line_break(text[at])
                ? 1
                : *CsvScanner().scan(dialect, std::string_view(text).substr(at), true) + 1;
    }
    REQUIRE_MESSAGE(at == stop, text);
    skipped += stop;
  }
  CHECK(skipped > 2000 * 100);
}

TEST_CASE("a CSV header gives the order and the delimiter") {
  for (const char* text :
       {"1,a\n", "id,name\n1,a\n", "\n\"NAME\";\"Id\"\na;1\n", " name \t id\na\t1\n",
        "extra|id|name|\nx|1|a|\n", "id;\"x\ny\";name\n1;;a\n \n"}) {
    const Decoded decoded = csv_people().read_every_way(text);
    CHECK(decoded.rows == Lines{"1, 'a'"});
    CHECK(decoded.reasons == Lines{});
  }
  CHECK(csv_people().read("id\n1\n").rows == Lines{"1, NULL"});
  CHECK(csv_texts().read("Home Town,Name,other\nOslo,a,x\n").rows == Lines{"'a', 'Oslo', NULL"});
  CHECK_THROWS_WITH(csv_people().read("id,name,ID\n"), doctest::Contains("\"id\" twice"));
}

TEST_CASE("a first CSV row that only shares a word with the columns is data") {
  CHECK(csv_texts().read("x,name,y\n").rows == Lines{"'x', 'name', 'y'"});
  CHECK(csv_texts().read("name,note,12\n").rows.size() == 1);
  CHECK(csv_texts(R"({"headers":false})").read("name,home_town,note\n").rows.size() == 1);
}

TEST_CASE("a first CSV row with one column's name in its place is not guessed at") {
  const char* text = "name,town,remark\nname,b,c\n";
  CHECK_THROWS_WITH(csv_texts().read(text), doctest::Contains("set `headers` to true or false"));
  CHECK(csv_texts(R"({"headers":true})").read(text).rows == Lines{"'name', 'b', 'c'"});
  CHECK(csv_texts(R"({"headers":false})").read(text).rows.size() == 2);
  CHECK(csv_texts().read_every_way("a,b,c\nname,b,c\n").rows.size() == 2);
}

TEST_CASE("a short last CSV row under a header is cut off, unless a line break ends it") {
  CHECK(csv_people().read_every_way("id,name\n1,a\n2").rejected_for("seems cut off"));
  CHECK(csv_people().read_every_way("id,name\n2\n").rows == Lines{"2, NULL"});
  CHECK(csv_people(R"({"flexible":true})").read("id,name\n2").rows == Lines{"2, NULL"});
  CHECK(csv_people().read_messages({"id,name\n2"}).rows == Lines{"2, NULL"});
}

TEST_CASE("a declared CSV header may have other words for the columns") {
  const TestInput input = csv_texts(R"({"headers":true})");
  CHECK(input.read("Full name,Home town,Remark\na,b,c\n").rows == Lines{"'a', 'b', 'c'"});
  CHECK(input.read("x;y;z\na;b;c\n").rows == Lines{"'a', 'b', 'c'"});
  CHECK(input.read("note,y,name\na,b,c\n").rows == Lines{"'c', NULL, 'a'"});
}

TEST_CASE("a title above a CSV header is skipped, but not rows that could be data") {
  for (const char* options : {"{}", R"({"headers":true})"}) {
    const Decoded titled =
        csv_texts(options).read_every_way("Report,,\n,,\nnote;name;home_town\na;b;c\n");
    CHECK(titled.rows == Lines{"'b', 'c', 'a'"});
    CHECK(titled.reasons == Lines{});
    CHECK_THROWS_WITH(csv_texts(options).read("x,y,z\nnote;name;home_town\na;b;c\n"),
                      doctest::Contains("`skip_rows`"));
  }
  CHECK(csv_people(R"({"skip_rows":3})").read_every_way("9,\"x\r\n\r\n8,y\r\n1,a").rows ==
        Lines{"1, 'a'"});
  CHECK(
      csv_texts().read_every_way("name,note\na,b\nname,note\n").rejected_for("repeats the header"));
}

TEST_CASE("a CSV header with a space after each delimiter turns trimming on") {
  const char* text = "name, note\na, \"b,\nc\"\nd, e\n";
  CHECK(csv_texts().read_every_way(text).rows == Lines{"'a', NULL, 'b,\nc'", "'d', NULL, 'e'"});
  CHECK(csv_texts(R"({"trim":"none"})").read(text).rows.back() == "'d', NULL, ' e'");
}

TEST_CASE("NULL in CSV") {
  CHECK(csv_texts().read(",\"\",NULL\n\"null\",Null, \n").rows ==
        Lines{"NULL, '', NULL", "'null', 'Null', ' '"});
  const TestInput input("csv", "{}",
                        test_table({{"s", {TypeId::Varchar}, false}, {"n", {TypeId::Integer}}}));
  CHECK(input.read(",\nNULL,\"\"\nx, null \n").rows ==
        Lines{"'', NULL", "'NULL', NULL", "'x', NULL"});
  CHECK(csv_people().read(",a\n").rejected_for("NOT NULL"));
}

TEST_CASE("CSV `null_values`, and rows of only delimiters") {
  CHECK(csv_texts(R"({"null_values":["NA"]})").read("NA,NULL,\"NA\"\n").rows ==
        Lines{"NULL, 'NULL', NULL"});
  CHECK(csv_people(R"({"null_values":[""]})").read("\"1.0\",\"\"\n").rows == Lines{"1, NULL"});
  CHECK(csv_people().read("1.000,a\n").rejected_for("INTEGER"));
  CHECK(csv_texts().read(",,\n").rows == Lines{"NULL, NULL, NULL"});
  CHECK(csv_texts().read("name,note\n,\n , ,\n") == Decoded{});
  CHECK(csv_texts(R"({"skip_empty_rows":false})").read("name,note\n,\n").rows.size() == 1);
}

TEST_CASE("CSV columns by index and by title") {
  const TestInput indexed =
      csv_people(R"({"columns":[{"target":"id","index":2},{"target":"name","index":0}]})");
  CHECK(indexed.read_every_way("a,x,1\nb,x,2,y,\"z,\"\n").rows == Lines{"1, 'a'", "2, 'b'"});
  const TestInput titled = csv_people(R"({"columns":[{"target":"name","source":"ID"}]})");
  CHECK(titled.read_every_way("name;id\nx;007\n").rows == Lines{"7, '007'"});
  CHECK_THROWS_WITH(titled.read("key,name\n1,a\n"), doctest::Contains(R"(no title "ID")"));
}

TEST_CASE("a restored CSV framer goes on under the header") {
  const auto format = test_formats().input_formats.create("csv");
  const auto first = format->make_framer(people_table());
  const std::string text = "name;id\na;1\n" + std::string(kChunkPadding, ' ');
  first->cut({text.data(), text.size() - kChunkPadding}, false, Framer::kNoLimit);
  const auto second = format->make_framer(people_table());
  second->restore(first->save());
  CHECK(second->save() == first->save());
  CHECK(second->save().ends_with(";name;id"));
  CHECK(second->cut({text.data(), 8}, false, Framer::kNoLimit).size == 8);
}

TEST_CASE("CSV rows with too many or too few values") {
  CHECK(csv_people().read("1,a,b\n").rejected_for("3 values, but the table has 2 columns"));
  CHECK(csv_people().read("id,name\n1,a,,b\n").rejected_for("the header has 2"));
  CHECK(csv_people().read("1,a,\n2,,, \n").rows == Lines{"1, 'a'", "2, NULL"});
  CHECK(csv_people(R"({"flexible":false})").read("1\n").rejected_for("1 value"));
  CHECK(csv_people().read("1;a\n").rejected_for("set `delimiter`"));
  CHECK(csv_texts().read("Monthly report\n").rejected_for("title"));
  CHECK(csv_texts(R"({"flexible":true})").read("a\n").rows == Lines{"'a', NULL, NULL"});
  DecodeTarget table = people_table();
  table.defaults[1] = std::string("nobody");
  CHECK(TestInput("csv", "{}", table).read("1\n2,\n").rows == Lines{"1, 'nobody'", "2, NULL"});
}

TEST_CASE("a CSV reject names the column, the value and the type") {
  CHECK(csv_people().read("1x,a\n").rejected_for(R"(column "id": cannot read "1x" as INTEGER)"));
  CHECK(csv_people().read("2147483648,a\n").rejected_for("INTEGER"));
  CHECK(csv_people().read("\"1,234\",a\n").rejected_for("`decimal_separator`"));
  CHECK(TestInput("csv", "{}", table_of({TypeId::Date}))
            .read("03/04/2024")
            .rejected_for("`date_format`"));
  const Decoded latin = csv_people().read_every_way("1,é\n2,\xE9\n3,c\n");
  CHECK(latin.rows == Lines{"1, 'é'", "3, 'c'"});
  CHECK(latin.rejected_for("UTF-8"));
  CHECK_THROWS_WITH(csv_people().read({"i\0d\0", 4}), doctest::Contains("UTF-16"));
}

TEST_CASE("a broken CSV quote costs one line") {
  for (const char* rest : {"2,b\n3,c\n", "2,b\n3,\"c\"\n", "\"2\",\"b\"\r\n\"3\",\"c\""}) {
    for (const std::string broken : {"1,\"a", "1,\"a\"b", "\""}) {
      const Decoded decoded = csv_people().read_every_way(broken + "\n" + rest);
      CHECK(decoded.rows == Lines{"2, 'b'", "3, 'c'"});
      CHECK(decoded.rejects == Lines{broken});
      CHECK(decoded.rejected_for("quote"));
    }
  }
}

TEST_CASE("an open CSV quote holds a stream back only so far") {
  const std::string text = "1,\"a\n2,b\n#" + std::string(kMaxMultilineFieldBytes, 'x') + "\n";
  const TestInput input = csv_people(R"({"comment":"#"})");
  CHECK(input.read_so_far(text).rows == Lines{"2, 'b'"});
  CHECK(input.read(text + "3,c\"\n").rows == Lines{"2, 'b'", "3, 'c\"'"});
}

TEST_CASE("a huge CSV record that trickles in is scanned once") {
  const std::string text =
      "id,x,y\n1,\"" + std::string(1'000'000, '\n') + "\"," + std::string(1'000'000, 'y');
  std::vector<size_t> cuts;
  for (size_t cut = 0; cut < text.size(); cut += 40) cuts.push_back(cut);
  CHECK(csv_people(R"({"headers":true})").read(text, cuts).rows == Lines{"1, NULL"});
}

TEST_CASE("CSV dialects") {
  const auto rows = [](const char* options, const char* text) {
    return csv_people(options).read_every_way(text).rows;
  };
  CHECK(rows(R"({"delimiter":"|","quote":"'"})", "1|'a|\"'\n") == Lines{"1, 'a|\"'"});
  CHECK(rows(R"({"escape":"\\"})", R"(1,"a\"\\""")") == Lines{R"(1, 'a"\"')"});
  CHECK(rows(R"({"double_quote":false})", "1,\"a\"\"b\"\n2,\"\"") == Lines{"2, ''"});
  CHECK(rows(R"({"quoting":false})", "1,\"a\n2,b\"\n") == Lines{"1, '\"a'", "2, 'b\"'"});
  CHECK(rows(R"({"comment":"#"})", "#,\"\nname,id\n# x\n\"a\n#\",1\n") == Lines{"1, 'a\n#'"});
  CHECK(rows(R"({"trim":"all"})", " 1 , a \n2, \"b,\nc\" \n3, \n") ==
        Lines{"1, 'a'", "2, 'b,\nc'", "3, NULL"});
  CHECK(rows(R"({"trim":"headers"})", " 1 , a \n") == Lines{"1, ' a '"});
  CHECK_THROWS_AS(csv_people(R"({"delimiter":"\""})"), DiagnosticError);
}

TEST_CASE("CSV weights") {
  TestInput input = csv_people(R"({"weights":true})");
  CHECK(input.format().can_delete());
  CHECK_FALSE(csv_people().format().can_delete());
  const Lines expected{"3 x 1, 'a'", "-1 x 2, NULL"};
  CHECK(input.read_every_way("1,a,3\n2,,\"-1\"\n3,c,0\n").rows == expected);
  CHECK(input.read("name,id,weight\na,1,3\n,2,-1\n").rows == expected);
  CHECK(input.read("name,id\na,1,3\n,2,-1\n").rows == expected);
  CHECK(input.read("1,1\n").rejected_for("a weight follows"));
  CHECK(input.read("1,a,9999999999\n").rejected_for("weight"));

  DecodeTarget keyed = people_table();
  keyed.schema[1].nullable = false;
  keyed.primary_key = {0};
  CHECK(TestInput("csv", R"({"weights":true})", keyed).read("id\n1,-2\n").rows ==
        Lines{"-1 x 1, NULL"});
}

TEST_CASE("a CSV row is handed on as soon as its line ends") {
  CHECK(csv_people().read_so_far("1,a\n2,\"b\"\n3,c").rows == Lines{"1, 'a'", "2, 'b'"});
}

TEST_CASE("CSV messages hold whole rows, and may each start with the header") {
  CHECK(csv_people().read_messages({"1,a", "2,b\n3,", "\"4\",d"}).rows ==
        Lines{"1, 'a'", "2, 'b'", "3, NULL", "4, 'd'"});
  CHECK(csv_people().read_messages({"name;id\na;1", "b;2", "name;id\r\nc;3"}).rows ==
        Lines{"1, 'a'", "2, 'b'", "3, 'c'"});
  CHECK(csv_people().read_messages({"name;id\na;1", "ID,x,Name\n2,,b", "c;3"}).rows ==
        Lines{"1, 'a'", "2, 'b'", "3, 'c'"});
  CHECK(csv_people().read_messages({"1,\"a", "b\""}).rejects.size() == 2);
}

TEST_CASE("damaged CSV reads the same wherever it is cut") {
  const std::string sample =
      "a,b,c\r\n\"d\ne\",\"f\"\"\",g\n#h,\"i\n\nj, \"k\\\"\" ,\"\"\r\nl,m,n\n";
  const Lines dialects{"{}", R"({"escape":"\\","comment":"#"})", R"({"trim":"all"})",
                       R"({"double_quote":false})"};
  for (unsigned seed = 0; seed < 120; ++seed) {
    csv_texts(dialects[seed % 4]).read_every_way(damaged(sample, "\"\",\n\r\\# x\xC3", seed));
  }
}

TEST_CASE("the quick CSV path reads what the careful one reads") {
  const std::string sample =
      "1,a,2024-01-02 03:04:05\n\"22\",\"b,\"\"\",\r\n123456789,NULL,\"2024-01-02 "
      "03:04:06.5\"\n-4,\"c\nd\",null";
  const Lines dialects{"{}", R"({"escape":"\\"})", R"({"trim":"all"})", R"({"quoting":false})"};
  for (unsigned seed = 0; seed < 1000; ++seed) {
    DecodeTarget table = people_table();
    table.schema.push_back({"moment", {TypeId::Timestamp}});
    table = test_table(table.schema);
    if (seed % 3 == 0) table.columns = {1};
    const TestInput input("csv", dialects[seed % 4], table);
    const std::string text = damaged(sample, "\"\",\n\r\\ 0x", seed);
    // Invalid UTF-8 sends the whole of its message down the careful path.
    Decoded careful = input.read_messages({"\xC3\n" + text});
    careful.rejects.erase(careful.rejects.begin());
    careful.reasons.erase(careful.reasons.begin());
    INFO(text);
    REQUIRE(input.read_messages({text}) == careful);
  }
}

}  // namespace
}  // namespace frun
