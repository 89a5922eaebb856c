#include "core/data/nested.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/data/json_reader.hpp"
#include "core/data/json_writer.hpp"
#include "core/data/text.hpp"
#include "core/data/variant.hpp"

namespace frun {
namespace {

/// A value as a plain tree. A MAP's members are its keys and values, in the order of the keys.
struct Tree {
  Value scalar;
  bool is_list = false;
  std::vector<Tree> members;
};

bool tree_less(const Tree& a, const Tree& b) {
  if (a.is_list != b.is_list) return b.is_list;
  if (a.is_list) return std::ranges::lexicographical_compare(a.members, b.members, tree_less);
  const auto* x = std::get_if<double>(&a.scalar);
  const auto* y = std::get_if<double>(&b.scalar);
  return x && y ? sql_less(*x, *y) : a.scalar < b.scalar;
}

void add_tree(ItemWriter& out, const DataType& type, const Tree& tree) {
  if (!tree.is_list) return out.add(type, tree.scalar);
  const size_t start = out.begin_list();
  const size_t count = tree.members.size();
  for (size_t i = 0; i < count; ++i) {
    // A MAP's entries go in backwards.
    const size_t at = type.id == TypeId::Map ? count - 2 - i / 2 * 2 + i % 2 : i;
    add_tree(out, type.fields()[at % type.fields().size()].type, tree.members[at]);
  }
  type.id == TypeId::Map ? out.end_map(start) : out.end_list();
}

bool holds_tree(const DataType& type, Item item, const Tree& tree) {
  if (!tree.is_list) {
    const Tree found{item.value(type)};
    return !tree_less(found, tree) && !tree_less(tree, found);
  }
  ItemReader members(item);
  if (members.count() != tree.members.size()) return false;
  for (size_t i = 0; !members.at_end(); ++i) {
    const DataType& member = type.fields()[i % type.fields().size()].type;
    if (!holds_tree(member, members.next(), tree.members[i])) return false;
  }
  return true;
}

class Trees {
 public:
  explicit Trees(unsigned seed) : random_(seed) {}

  DataType type(int levels, bool is_key = false) {
    const std::vector<DataType> scalars{{TypeId::Boolean},   {TypeId::BigInt}, {TypeId::UBigInt},
                                        decimal_type(38, 3), {TypeId::Double}, {TypeId::Varchar},
                                        kUuidType,           kTimestampTzType, {TypeId::Date},
                                        {TypeId::Varbinary}};
    switch (levels == 0 ? 3 : below(4)) {
      case 0: return array_type(type(levels - 1, is_key));
      case 1: return row_type({{"a", type(levels - 1, is_key)}, {"b\"", type(levels - 1, is_key)}});
      case 2: return is_key ? type(0) : map_type(type(levels - 1, true), type(levels - 1));
      default: return scalars[below(scalars.size())];
    }
  }

  Tree tree(const DataType& type, bool may_be_null = true) {
    if (may_be_null && below(6) == 0) return {};
    if (!type.is_nested()) return {scalar(type)};
    Tree list{.is_list = true};
    if (type.id == TypeId::Row) {
      for (const Field& field : type.fields()) list.members.push_back(tree(field.type));
      return list;
    }
    std::vector<Tree> firsts(below(4));
    for (Tree& first : firsts) first = tree(type.fields()[0].type, type.id == TypeId::Array);
    if (type.id == TypeId::Array) return {.is_list = true, .members = firsts};
    std::ranges::sort(firsts, tree_less);
    for (size_t i = 0; i < firsts.size(); ++i) {
      if (i > 0 && !tree_less(firsts[i - 1], firsts[i])) continue;
      list.members.push_back(firsts[i]);
      list.members.push_back(tree(type.value()));
    }
    return list;
  }

  size_t below(size_t limit) { return random_() % limit; }

  /// Of up to `bits` bits, and often next to a power of two, where its encoding changes size.
  int128 integer(int bits) {
    const int shift = static_cast<int>(below(bits));
    const uint128 noise = uint128{random_()} << 64 | random_();
    const int128 size = below(2) == 0 ? (int128{1} << shift) - static_cast<int128>(below(2))
                                      : static_cast<int128>(noise >> (127 - shift));
    return below(2) == 0 ? size : -size;
  }

 private:
  Value scalar(const DataType& type) {
    switch (type.id) {
      case TypeId::Boolean: return below(2) == 0;
      case TypeId::BigInt: return static_cast<int64_t>(integer(63));
      case TypeId::UBigInt: return static_cast<int128>(magnitude(integer(64)));
      case TypeId::Decimal: return integer(125);
      case TypeId::Uuid: return integer(127);
      case TypeId::TimestampTz: return static_cast<int64_t>(integer(55));
      case TypeId::Date: return static_cast<int64_t>(integer(19));
      case TypeId::Double: {
        const std::array special{0.0, HUGE_VAL, -HUGE_VAL, canonical(std::nan(""))};
        return below(3) == 0 ? special[below(4)] : static_cast<double>(integer(100)) / 1e9;
      }
      default: {
        const std::vector<std::string> parts{{'\0'}, "\x01", "\x02", "a", "\"", "\\", "é", "\n"};
        std::string text(below(4) == 0 ? 40 : 0, 'x');
        for (size_t i = below(4); i > 0; --i) text += parts[below(parts.size())];
        return text;
      }
    }
  }

  std::mt19937_64 random_;
};

std::string json_text_of(const DataType& type, Item item) {
  std::string text;
  append_json(text, type, item);
  return text;
}

/// The JSON text of what `text` reads as, or why it does not.
std::string json_reread(const DataType& type, std::string_view text) {
  JsonReader reader;
  const std::optional<Item> item = reader.read(type, text);
  return item ? json_text_of(type, *item) : reader.error();
}

TEST_CASE("items hold their values, sort as they do, and survive JSON") {
  Trees trees(1);
  JsonReader reader;
  for (int round = 0; round < 400; ++round) {
    const DataType type = trees.type(3);
    CAPTURE(type.to_string());
    std::vector<std::pair<Tree, std::string>> values(12);
    for (auto& [tree, bytes] : values) {
      ItemWriter out;
      add_tree(out, type, tree = trees.tree(type));
      bytes = out.bytes();
      REQUIRE(holds_tree(type, out.item(), tree));
      const std::string json = json_text_of(type, out.item());
      CAPTURE(json);
      REQUIRE((reader.read(type, json) == out.item()));
    }
    for (const auto& [a, a_bytes] : values) {
      for (const auto& [b, b_bytes] : values) {
        REQUIRE((StringRef(a_bytes) < StringRef(b_bytes)) == tree_less(a, b));
      }
    }
  }
}

TEST_CASE("of a MAP's equal keys, the last stays") {
  const DataType type = map_type({TypeId::Integer}, {TypeId::Integer});
  CHECK(json_reread(type, R"({"10":1,"9":2,"10":3,"-1":null})") == R"({"-1":null,"9":2,"10":3})");
}

TEST_CASE("decimals in VARIANTs sort and equal by value, whatever their scale") {
  Trees trees(2);
  const int128 most = power_of_ten(kMaxDecimalPrecision) - 1;
  std::vector<Decimal> numbers{{0, 0},   {0, 5},     {1, 0},      {100, 2},  {-1, 0},
                               {-10, 1}, {most, 38}, {-most, 38}, {most, 0}, {-most, 0}};
  for (int i = 0; i < 200; ++i) {
    numbers.push_back({trees.integer(i % 2 == 0 ? 8 : 125), static_cast<int>(trees.below(39))});
  }
  std::vector<ItemWriter> items(numbers.size());
  for (size_t i = 0; i < numbers.size(); ++i) {
    add_variant_decimal(items[i], numbers[i]);
    REQUIRE(compare_decimals(Variant(items[i].item()).decimal(), numbers[i]) == 0);
    for (size_t j = 0; j < i; ++j) {
      REQUIRE(((items[i].item() <=> items[j].item()) ==
               (compare_decimals(numbers[i], numbers[j]) <=> 0)));
    }
  }
}

TEST_CASE("a JSON number is the exact kind of VARIANT that holds it") {
  const auto kind = [](std::string_view text) {
    JsonReader reader;
    const Item item = reader.read(kVariantType, text).value();
    return std::string(Variant(item).type_name()) + " " + json_text_of(kVariantType, item);
  };
  CHECK(kind("-0") == "BIGINT UNSIGNED 0");
  CHECK(kind("18446744073709551615") == "BIGINT UNSIGNED 18446744073709551615");
  CHECK(kind("18446744073709551616") == "DECIMAL 18446744073709551616");
  CHECK(kind("-9223372036854775808") == "BIGINT -9223372036854775808");
  CHECK(kind("-9223372036854775809") == "DECIMAL -9223372036854775809");
  CHECK(kind("-1.250") == "DECIMAL -1.25");
  CHECK(kind("12.5e-3") == "DECIMAL 0.0125");
  CHECK(kind("1E3") == "DECIMAL 1000");
  CHECK(kind("0e999") == "DECIMAL 0");
  CHECK(kind("1e38") == "DOUBLE 1e38");
  CHECK(kind("1e-39") == "DOUBLE 1e-39");
}

TEST_CASE("malformed JSON is refused, also where it is cut off") {
  JsonReader reader;
  for (const char* text :
       {"", "01", "1.", "+1", "NaN", "1e999", "[1,]", "[1 2]", "{\"a\"}", "{a:1}", "{\"a\":1,}",
        "nul", "nulls", "\"\\x\"", "\"\\ud800\"", "\"\xff\"", "\"\n\"", "[] []", "'a'"}) {
    CAPTURE(text);
    CHECK_FALSE(reader.read(kVariantType, text).has_value());
  }
  const std::string whole =
      R"({"a": [1.5, true, null, "\u00e9\\ and a long tail of plain words"]})";
  REQUIRE(reader.read(kVariantType, whole).has_value());
  for (size_t size = 0; size < whole.size(); ++size) {
    const std::vector<char> part(whole.begin(), whole.begin() + size);
    CHECK_FALSE(reader.read(kVariantType, {part.data(), size}).has_value());
  }
}

TEST_CASE("a ROW is read by name or position, and a fault has its path") {
  const DataType line = row_type({{"id", {TypeId::Integer}, false},
                                  {"Note", {TypeId::Varchar}, true, true},
                                  {"extra", kVariantType}});
  const DataType lines = array_type(line);
  CHECK(json_reread(lines, R"([{"extra":[null],"note":"x","ID":"7"}, [1,"a",null]])") ==
        R"([{"id":7,"Note":null,"extra":[null]},{"id":1,"Note":"a","extra":null}])");
  CHECK(json_reread(lines, R"([null,{"id":1.5}])") == "at $[2].id, cannot read 1.5 as INTEGER");
  CHECK(json_reread(lines, R"([{"id":1,"Id":2}])") == "at $[1].Id, the field is given twice");
  CHECK(json_reread(line, "{}") ==
        "at $.id, the field is INTEGER NOT NULL, but its value is missing");
  CHECK(json_reread(line, R"({"id":1,"Note":5})") ==
        "at $.Note, cannot read 5 as VARCHAR; expected a string");
  CHECK(json_reread(line, "[1]").starts_with("the array has 1 value, but ROW("));
}

TEST_CASE("a long list reads the same whichever element is spelled unusually") {
  const DataType lines = array_type(row_type({{"id", {TypeId::BigInt}, false},
                                              {"price", {TypeId::Double}},
                                              {"tags", array_type({TypeId::Varchar})}}));
  const std::string usual = R"({"id":70000,"price":2.5,"tags":["a",null,""]})";
  const auto list_with = [&](std::string_view other, int place) {
    std::string text;
    for (int i = 0; i < 50; ++i) text.append(i == 0 ? "[" : ",").append(i == place ? other : usual);
    return text + "]";
  };
  for (const int place : {0, 25, 49}) {
    for (const char* same : {R"({"id": 70000, "price": 2.50, "tags": ["a", null, ""]})",
                             R"(  {"id":"70000","price":25e-1,"tags":[ "\u0061" ,null,""] })",
                             R"({"price":2.5,"id":70000,"tags":["a",null,""]})",
                             R"({"id":70000,"price":2.5,"tags":["a",null,""],"more":1})",
                             R"([70000,2.5,["a",null,""]])"}) {
      CHECK(json_reread(lines, list_with(same, place)) == list_with(usual, place));
    }
    for (const char* bad :
         {R"({"id":null,"price":2.5,"tags":[]})", R"({"id":1,"price":2.,"tags":[]})",
          R"({"id":1,"price":2,"tags":[}})", R"({"id":1,"price":2,"tags":["a",]})"}) {
      CHECK(json_reread(lines, list_with(bad, place))
                .starts_with("at $[" + std::to_string(place + 1) + "]"));
    }
  }
}

TEST_CASE("nesting has a limit") {
  const auto nested = [](size_t levels) {
    return std::string(levels, '[') + std::string(levels, ']');
  };
  JsonReader reader;
  const Item deepest = reader.read(kVariantType, nested(kMaxValueNesting)).value();
  CHECK_FALSE(is_nested_too_deeply(deepest));
  ItemWriter deeper;
  begin_variant(deeper, VariantKind::Array);
  deeper.begin_list();
  deeper.add(deepest);
  deeper.end_list();
  CHECK(is_nested_too_deeply(deeper.item()));
  CHECK(json_reread(kVariantType, nested(1'000'000)).ends_with("more than 128 levels deep"));
}

TEST_CASE("UUIDs are spelled as PostgreSQL takes them, and sort by their text") {
  const std::string plain = "123e4567-e89b-12d3-a456-426655440000";
  for (const char* text :
       {"123E4567E89B12D3A456426655440000", "{123e-4567-e89b-12d3-a456-4266-5544-0000}"}) {
    CHECK(format_value(kUuidType, parse_uuid(text).value()) == plain);
  }
  for (const std::string& text : {plain + "-", "-" + plain, " " + plain, "{" + plain, plain + "00",
                                  plain.substr(1), "12-3e" + plain.substr(4)}) {
    CHECK_FALSE(parse_uuid(text).has_value());
  }
  CHECK((parse_uuid(plain) < parse_uuid("f" + plain.substr(1))));
}

TEST_CASE("a zoned timestamp is its instant in UTC") {
  const auto utc = [](std::string_view text) {
    const std::optional<Value> value = parse_value(kTimestampTzType, text);
    return value ? format_value(kTimestampTzType, *value) : "refused";
  };
  CHECK(utc("2020-07-01 08:10:10.5 America/New_York") == "2020-07-01 12:10:10.500+00:00");
  CHECK(utc("1969-12-31 23:59:59.25 Europe/Oslo") == "1969-12-31 22:59:59.250+00:00");
  CHECK(utc("2020-01-01 00:00:00 +05:30") == "2019-12-31 18:30:00+00:00");
  CHECK(utc("2020-03-08 02:30:00 America/New_York") == "refused");
  CHECK(utc("2020-11-01 01:30:00 America/New_York") == "refused");
  CHECK(utc("2020-01-01 00:00:00+01:00 Europe/Oslo") == "refused");
  CHECK(utc("2020-01-01 00:00:00 Mars/Olympus") == "refused");
}

}  // namespace
}  // namespace frun
