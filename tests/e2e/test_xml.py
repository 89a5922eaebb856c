"""The xml format, against Python's ElementTree."""

import random
import xml.etree.ElementTree as ET

import pytest

from support.specs import from_file, to_stdout

RAW_JSON = {"name": "json", "config": {"update_format": "raw"}}
ATOM, MEDIA = "http://www.w3.org/2005/Atom", "urn:media"


def read(frun, columns, document, code=0, paths=None, **config):
    frun.write("in.xml", document)
    config["columns"] = [{"target": name, "path": path} for name, path in (paths or {}).items()]
    spec = {
        "sql": f"CREATE TABLE t ({columns}); CREATE VIEW v AS SELECT * FROM t",
        "connectors": [
            from_file("t", "in.xml", format={"name": "xml", "config": config}),
            to_stdout("v", format=RAW_JSON),
        ],
    }
    result = frun.run(spec, "--once", "--workers", "3", code=code)
    return result.stderr if code in (1, 2) else [list(row.values()) for row in result.records]


def random_shop(orders):
    rng = random.Random(1)
    parts = ["é😀", "</order>", "a & b", " ", "\n", '"', "'", "]]>", "plain words " * 5]

    def text():
        return "".join(rng.choices(parts, k=rng.randrange(4)))

    shop = ET.Element("shop")
    for number in range(orders):
        if number % 50 == 0:
            region = ET.SubElement(shop, "region", name=text())
            ET.SubElement(region, "title").text = text()
        order = ET.SubElement(region, "order", id=str(number), ref=text())
        if rng.random() < 0.8:
            ET.SubElement(order, "note").text = text()
        order.append(ET.Comment(" </order> <order> "))
        for _ in range(rng.randrange(3)):
            line = ET.SubElement(order, "line", sku=text())
            ET.SubElement(line, "units").text = str(rng.randrange(99))
        tags = ET.SubElement(order, "tags")
        for _ in range(rng.randrange(3)):
            ET.SubElement(tags, "tag").text = text()
    return shop


@pytest.mark.parametrize("whole_document", [False, True])
def test_a_file_of_many_chunks_equals_element_trees(frun, whole_document):
    shop = random_shop(4000)
    ET.indent(shop)
    document = ET.tostring(shop, "utf-8", xml_declaration=True)
    paths = {"region": "../@name", "skus": "line/@sku", "lines": "count(line)"}
    paths["other"] = "../title" if whole_document else "tags/tag[last()]"
    columns = """id INT, ref VARCHAR, note VARCHAR, line ROW(sku VARCHAR, units INT) ARRAY,
        tags VARCHAR ARRAY, region VARCHAR, skus VARCHAR ARRAY, lines INT, other VARCHAR"""
    expected = [
        [
            *[int(order.get("id")), order.get("ref"), order.findtext("note")],
            [{"sku": e.get("sku"), "units": int(e.findtext("units"))} for e in order.iter("line")],
            [tag.text or "" for tag in order.iter("tag")],
            region.get("name"),
            [line.get("sku") for line in order.iter("line")],
            len(order.findall("line")),
            region.findtext("title") if whole_document else order.findtext(paths["other"]),
        ]
        for region in ET.fromstring(document)
        for order in region.iter("order")
    ]
    assert read(frun, columns, document, paths=paths, record_path="/shop/region/order") == expected


@pytest.mark.parametrize(
    ("record_path", "ids"),
    [
        (None, [0]),
        ("/a/b", [1, 5]),
        ("./b", [1, 5]),
        ("/a/*", [1, 3, 5]),
        ("//b", [1, 2, 4, 5]),
        ("b", [1, 2, 4, 5]),
        ("c/b", [4]),
        ("//b[@id > 1][not(b)]", [2, 4, 5]),
        ("/a/c | /a/b/b", [2, 3]),
        ("//b[@id > 9]", []),
    ],
)
def test_record_paths(frun, record_path, ids):
    document = '<a id="0"><b id="1"><b id="2"/></b><c id="3"><b id="4"/></c><b id="5"/></a>'
    assert read(frun, "id INT", document * 2, record_path=record_path) == [[n] for n in ids] * 2


@pytest.mark.parametrize("record_path", ["/a:feed/a:entry", "//a:entry[a:id]"])
def test_namespaces_match_by_uri_whatever_the_prefix(frun, record_path):
    document = f"""<feed xmlns="{ATOM}" xmlns:x="{MEDIA}" xmlns:m="urn:other">
        <entry><id>1</id><m:size>no</m:size><x:size x:unit="kB">5</x:size></entry>
        <q:entry xmlns:q="{ATOM}"><q:id>2</q:id><size xmlns="{MEDIA}">6</size></q:entry>
        <entry xmlns="urn:other"><id>3</id></entry></feed>"""
    namespaces = {"a": ATOM, "m": MEDIA}
    expected = [
        [
            int(entry.findtext("a:id", namespaces=namespaces)),
            int(entry.findtext("m:size", namespaces=namespaces)),
            entry.find("m:size", namespaces).get(f"{{{MEDIA}}}unit"),
        ]
        for entry in ET.fromstring(document).findall("a:entry", namespaces)
    ]
    paths = {"size": "m:size", "unit": "m:size/@m:unit"}
    options = {"paths": paths, "record_path": record_path, "namespaces": namespaces}
    assert read(frun, "id INT, size INT, unit VARCHAR", document, **options) == expected


def test_names_prefer_children_then_attributes_then_prefixed_ones(frun):
    document = """<r xmlns="urn:d" xmlns:p="urn:p" id="1" First-Name="Ann"><p:link>no</p:link>
        <link>yes</link><id>2</id><p:size>3</p:size></r>"""
    columns = 'id INT, "@id" INT, first_name VARCHAR, link VARCHAR, size INT'
    assert read(frun, columns, document) == [[2, 1, "Ann", "yes", 3]]


def test_text_nulls_and_nested_types(frun):
    document = """<r xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
        <body><b>a</b> <i>b</i><![CDATA[ <&x;> ]]><!-- c -->&#xE9;&amp;</body>
        <blank/><gone xsi:nil="true"/><n> </n><flag>1</flag><born> 31.12.2024 </born>
        <price currency="EUR">9.50</price><sizes><s>1</s><m>2</m></sizes>
        <grid><y><x>1</x><x>2</x></y><y><x>3</x></y></grid>
        <extra k="v"><e>1</e><e>2</e><f g="h">i</f></extra></r>"""
    columns = """body VARCHAR, blank VARCHAR, gone VARCHAR, n INT, flag BOOLEAN, born DATE,
        price ROW(currency VARCHAR, _value DECIMAL(4, 2)), sizes MAP<VARCHAR, INT>,
        grid INT ARRAY ARRAY, extra VARIANT, missing INT ARRAY"""
    assert read(frun, columns, document, date_format="dd.MM.yyyy") == [
        [
            *["".join(ET.fromstring(document).find("body").itertext()), "", None, None, True],
            *["2024-12-31", {"currency": "EUR", "_value": 9.5}, {"s": 1, "m": 2}, [[1, 2], [3]]],
            *[{"k": "v", "e": ["1", "2"], "f": {"g": "h", "_value": "i"}}, []],
        ]
    ]


@pytest.mark.parametrize(
    ("encoding", "declared", "option"),
    [
        ("utf-8-sig", "UTF-8", None),
        ("utf-16", "UTF-16", None),
        ("latin-1", "ISO-8859-1", None),
        ("cp1252", "UTF-8", "windows-1252"),
        ("cp1252", "windows-1252", "windows-1252"),
    ],
)
def test_encodings(frun, encoding, declared, option):
    document = f'<?xml version="1.0" encoding="{declared}"?>\r\n<a n="é"><b><s>ü\r\nß</s></b></a>'
    options = {"paths": {"n": "../@n"}, "record_path": "b", "encoding": option}
    assert read(frun, "s TEXT, n TEXT", document.encode(encoding), **options) == [["ü\nß", "é"]]


def test_declared_entities_are_expanded(frun):
    document = """<!DOCTYPE a [ <!-- <!ENTITY co "no"> ] --> <!ENTITY co 'O"Neil &amp; &sons;'>
        <!ENTITY sons "S&#246;hne"> ]><a k="&co;"><s>&co; &lt;</s></a>"""
    root = ET.fromstring(document)
    assert read(frun, "k TEXT, s TEXT", document) == [[root.get("k"), root.findtext("s")]]


def test_nothing_external_is_loaded(frun, http):
    private = frun.write("private.txt", "hidden")
    url = f"{http.url}/entity"
    document = f"""<!DOCTYPE a SYSTEM "{url}" [ <!ENTITY file SYSTEM "{private.as_uri()}">
        <!ENTITY web PUBLIC "p" "{url}"> <!ENTITY % outer SYSTEM "{url}"> %outer; ]>
        <a><b><s>&file;</s></b><b><s>&web;</s></b><b><s>plain</s></b></a>"""
    assert read(frun, "s VARCHAR", document, code=3, record_path="b") == [["plain"]]
    assert frun.reasons() == [
        f"the entity &{name}; is external, and those are never loaded" for name in ("file", "web")
    ]
    assert not http.requests


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        ("<b><n>1</m></b>", "malformed XML: start-end tags mismatch"),
        ('<b n="1><c/></b>', "malformed XML"),
        ("<b><n>x</n></b>", 'column "n": cannot read "x" as INTEGER'),
        ("<b><n>1</n><n>2</n></b>", 'column "n": its element occurs 2 times'),
        ("<b><m>1</m></b>", "none of the columns"),
        ("<b><n>1</n>AT&T</b>", '"&T" starts no valid reference'),
        ("<b><n>1</n>&#xD800;</b>", "starts no valid reference"),
        ("<b><n>1</n>&nbsp;</b>", "&nbsp; is not declared"),
        ("<b><n>1</n>\udcff</b>", "not valid UTF-8"),
        ("<b><n>&e9;</n></b>", "past the limit of 10 times its size"),
        ("<b><n>&loop;</n></b>", "nests deeper than the limit of 16"),
        ("<b n='1'>" + "<c>" * 99_999 + "</c>" * 99_999 + "</b>", "deeper than the limit of 256"),
        ("</c>", "this end tag has no start tag"),
        ("< b>", "this tag is malformed"),
    ],
    ids=lambda value: ascii(value[:16]),
)
def test_a_bad_record_costs_only_itself(frun, record, reason):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    doctype = f'<!DOCTYPE a [<!ENTITY e0 "">{entities}<!ENTITY loop "&loop;">]>'
    document = f'{doctype}<a><b n="1"/>\n{record}<b n="3"/></a>'.encode(errors="surrogateescape")
    assert read(frun, "n INT", document, code=3, record_path="/a/b") == [[1], [3]]
    [reject] = frun.rejects()
    assert reason in reject["reason"]
    assert reject["record"][:3] == record[:3]


@pytest.mark.parametrize(
    ("document", "record_path", "rows", "reason"),
    [
        ('<a><b n="1"/>\n', "b", [[1]], "the document is cut off before </a>"),
        ('<a><b n="1"/><b n="2"><c>', "b", [[1]], "the element <b> has no end tag"),
        ('Title\n<a><b n="1"/></a>', "b", [[1]], "outside any element"),
        ('<a><p:b n="1"/></a>', "b", [], "`record_path` matches no element"),
        ('<a><b n="1"/></a>', None, [], "set `record_path`"),
    ],
)
def test_a_faulty_document_is_never_passed_in_silence(frun, document, record_path, rows, reason):
    assert read(frun, "n INT", document, code=3, record_path=record_path) == rows
    [found] = frun.reasons()
    assert reason in found


def test_refusals(frun):
    assert "deeper than the limit of 256" in read(frun, "n INT", "<a>" * 999, 1, record_path="b")
    assert "not XPath 1.0" in read(frun, "n INT", "", 2, record_path="b[")
    assert "gives a value" in read(frun, "n INT", "", 2, record_path="(1)")
    assert "not XPath 1.0" in read(frun, "n INT", "", 2, paths={"n": "(" * 99_999})


def test_the_inferred_spec_runs(frun):
    document = """<?xml version="1.0"?><shop xmlns:d="urn:d"><title>Shop</title><orders>
        <order id="1"><id>007</id><d:day>2024-01-02</d:day><price cur="EUR">1.5</price>
          <tags><tag>a</tag><tag>b</tag></tags><line><n>1</n></line><line><n>2</n></line></order>
        <order id="2"><id>008</id><price cur="USD">2</price><tags/><line><n>3</n></line></order>
        </orders></shop>"""
    spec = frun.command("infer", frun.write("shop.xml", document)).stdout
    assert "/shop/orders/order" in spec
    rows = [list(line.get("insert", line).values()) for line in frun.run(spec, "--once").records]
    assert rows == [
        [1, "007", "2024-01-02", {"cur": "EUR", "_value": 1.5}, ["a", "b"], [{"n": 1}, {"n": 2}]],
        [2, "008", None, {"cur": "USD", "_value": 2}, [], [{"n": 3}]],
    ]
