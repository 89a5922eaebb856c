#include "tests/unit/formats/format_fixture.hpp"

namespace frun {
namespace {

const std::string kXmlPeople =
    "\xEF\xBB\xBF<?xml version='1.0'?>\n<!DOCTYPE all [<!ENTITY a 'A>nn'>]>\n"
    "<all><!-- <p id='0'/> --><group k='>'><p id='1'><name>&a;</name></p>\n"
    "<p id='2'><name><![CDATA[</p>]]></name><?p </p> ?><pp/></p ></group>\n"
    "<p id='3'><p id='4'/></p></all>\n<all><p id='5'/></all>\n";

}  // namespace

TEST_CASE("xml: records do not depend on where cuts fall") {
  const TestInput input("xml", R"({"record_path": "//p"})", people_table());
  const Decoded decoded = input.read_every_way(kXmlPeople);
  CHECK(decoded.rows == Lines{"1, 'A>nn'", "2, '</p>'", "3, NULL", "4, NULL", "5, NULL"});
  CHECK(decoded.records[3] == "<p id='4'/>");
  CHECK(decoded.rejects.empty());
}

TEST_CASE("xml: nor do rejects") {
  const TestInput input("xml", R"({"record_path": "//p"})", people_table());
  for (unsigned seed = 0; seed < 40; ++seed) {
    input.read_every_way(damaged(kXmlPeople.substr(3), "<>/'&!p ", seed));
  }
  CHECK(input.read_every_way("x <a>< <p id='1'/></a <b").rows == Lines{"1, NULL"});
}

TEST_CASE("xml: a record is handed on as soon as it ends") {
  const TestInput input("xml", R"({"record_path": "p"})", people_table());
  const Decoded decoded = input.read_so_far("<all><p id='1'></p><p id='2'>");
  CHECK(decoded.rows == Lines{"1, NULL"});
  CHECK(decoded.rejects.empty());
}

TEST_CASE("xml: a lone element that holds a value is no wrapper of a list") {
  const DataType text{TypeId::Varchar};
  const auto read = [](const DataType& element, std::string_view record) {
    return TestInput("xml", "{}", table_of(array_type(element))).read(record).rows;
  };
  const DataType row = row_type({{"sku", text}});
  const Lines one_row = read(row, "<r><v sku='a'/></r>");
  REQUIRE(one_row.size() == 1);
  CHECK(read(row, "<r><v sku='a'><note/></v></r>") == one_row);
  CHECK(read(row, "<r><v sku='all'><line sku='a'/></v></r>") == one_row);
  const Lines one_text = read(text, "<r><v>a b</v></r>");
  REQUIRE(one_text.size() == 1);
  CHECK(read(text, "<r><v>a <i>b</i></v></r>") == one_text);
}

TEST_CASE("xml: each message is a document") {
  const TestInput input("xml", "{}", people_table());
  const Decoded decoded = input.read_messages({"<!DOCTYPE p [<!ENTITY n '1'>]><p id='&n;'/>",
                                               "<p id='&n;'/>", "<p id='3'>", "<q><id>4</id></q>"});
  CHECK(decoded.rows == Lines{"1, NULL", "4, NULL"});
  CHECK(decoded.rejects == Lines{"<p id='&n;'/>", "<p id='3'>"});
}

TEST_CASE("xml: a restored framer knows the open elements") {
  TestInput input("xml", R"({"record_path": "/all/p"})", people_table());
  const auto first = input.format().make_framer(people_table());
  CHECK(first->cut("<all><p id='1'/><p", false, Framer::kNoLimit).size == 16);
  const auto second = input.format().make_framer(people_table());
  second->restore(first->save());
  CHECK(second->save() == first->save());
  const Framer::Cut cut = second->cut("<p id='2'/><p id='3'/>", false, 1);
  CHECK(cut.size == 11);
  CHECK(cut.records == 1);
}

}  // namespace frun
