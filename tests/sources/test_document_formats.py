"""What each reader makes of good, odd and bad files."""

import io
import zipfile
from contextlib import closing

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st
from support.samples import pdf, word

from memory_bank import limits
from memory_bank.sources.documents import passages, reader
from memory_bank.sources.documents.formats.extraction import Paragraph

AS_UTF8 = "Save it as UTF-8."
MARKDOWN = "# Guide\n\n## Zoo\n\nThe café zebra.\n\n```\n# no heading\n```\n"
HTML = """<!doctype html><title>Guide</title><style>p {}</style><script>var hidden = "<p>"</script>
<h2>Zoo <a href="#zoo">¶</a></h2>
<p>The caf&eacute; <b>ze</b>bra.<br>Next<table><tr><td>a<td>b</table>"""
XML = """<?xml version="1.0" encoding="UTF-8"?>
<book><section><title>Zoo</title>
<para>The café <em>zebra</em> eats.</para><pen size="9"/></section></book>"""


def read(extension, data):
    return reader.read(extension, data if isinstance(data, bytes) else data.encode())


@pytest.mark.parametrize(
    ("extension", "data", "expected"),
    [
        (
            "md",
            MARKDOWN,
            [("Guide\n\nZoo\n\nThe café zebra.\n\n```\n# no heading\n```", 1, "Guide > Zoo", 0)],
        ),
        (
            "md",
            "Intro\n\nA\n=\none\n# B\ntwo",
            [("Intro", 1, "", 0), ("A\n\none", 3, "A", 0), ("B\ntwo", 6, "B", 0)],
        ),
        ("txt", "\n\nOne\ntwo\n\n# three", [("One\ntwo\n\n# three", 3, "", 0)]),
        ("html", HTML, [("Guide\nZoo\nThe café zebra. Next\n\na | b", 1, "Guide > Zoo", 0)]),
        ("xml", XML, [("Zoo\npara: The café zebra eats.\n\npen: size=9", 2, "Zoo", 0)]),
        (
            "csv",
            'name,diet\nzebra,"grass, hay"\n',
            [("name, diet\nname: zebra; diet: grass, hay", 1, "", 0)],
        ),
        ("csv", "name;cost\nzebra;1,5\n", [("name, cost\nname: zebra; cost: 1,5", 1, "", 0)]),
        ("csv", "sep=;\na;b\n\n1;;3\n", [("a, b\n\na: 1; 3", 2, "", 0)]),
        ("tsv", "name\tdiet\nzebra\tgrass", [("name, diet\nname: zebra; diet: grass", 1, "", 0)]),
        ("pdf", pdf("One", "", "Three"), [("One", 1, "", 1), ("Three", 2, "", 3)]),
        ("pdf", pdf("Open", password=""), [("Open", 1, "", 1)]),
        (
            "docx",
            word("Hi", (1, "Zoo"), (2, "Pens"), ["a", "b"]),
            [("Hi", 1, "", 0), ("Zoo\nPens\na | b", 2, "Zoo > Pens", 0)],
        ),
        ("txt", "", []),
        ("csv", "Parts,,\na,b,c\n1,2,3\n", [("Parts\na, b, c\na: 1; b: 2; c: 3", 1, "", 0)]),
        ("tsv", "a,b,c\td\n1,2,3\t4", [("a,b,c, d\na,b,c: 1,2,3; d: 4", 1, "", 0)]),
        (
            "html",
            "<h2><button>#</button>Set<acronym>up</acronym></h2>",
            [("# Setup", 1, "# Setup", 0)],
        ),
        (
            "xml",
            '<!DOCTYPE a SYSTEM "a.dtd"><a>caf&eacute;<b>x</b><b>y</b></a>',
            [("a: café x y", 1, "", 0)],
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 5 else "",
)
def test_a_document_becomes_passages_with_their_places(extension, data, expected):
    found = read(extension, data)

    assert (found.passages, found.problem) == (expected, "")


@pytest.mark.parametrize(
    ("extension", "text"), [("md", MARKDOWN), ("html", HTML), ("xml", XML), ("csv", "é,b\n1,2\n")]
)
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(extension, text, codec, line_end):
    found = read(extension, text.replace("\n", line_end).encode(codec))

    assert found.passages == read(extension, text).passages
    assert found.problem == ""


@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [("shift_jis", "cp932", "設定①"), ("iso-8859-1", "cp1252", "“cœur”"), ("gb2312", "gbk", "镕")],
)
def test_a_declared_encoding_is_read_as_a_browser_would(label, codec, text):
    found = read("html", f'<meta charset="{label}"><p>{text}'.encode(codec))

    assert (found.passages[0].text, found.problem) == (text, "")


@pytest.mark.parametrize(
    "declaration",
    [
        '<?xml version="1.0" encoding="Shift_JIS"?><p>設定</p>'.encode("cp932"),
        '<?xml version="1.0" encoding="utf-16"?><p>設定</p>'.encode(),
        '<?xml version="1.0" encoding="iso-8859-1"?><p>設定</p>'.encode("utf-8-sig"),
        '<p>設定<!-- open(path, encoding="cp1252") --></p>'.encode(),
    ],
    ids=["multi-byte", "impossible", "overruled by a mark", "no declaration"],
)
def test_only_a_real_declaration_chooses_the_charset(declaration):
    assert read("xml", declaration).passages == [("p: 設定", 1, "", 0)]


@pytest.mark.parametrize(
    ("extension", "data", "problem", "remedy"),
    [
        *(
            (extension, text.encode("cp1252"), f"is not text in UTF-8 (see line {line}).", AS_UTF8)
            for extension, text, line in [
                ("md", MARKDOWN, 5),
                ("html", "<p>café", 1),
                ("xml", XML, 3),
                ("csv", "é,b\n1,2\n", 1),
            ]
        ),
        ("txt", "Größe ".encode() + b"\xff", "is not text in UTF-8 (see line 1).", AS_UTF8),
        (
            "html",
            b'<meta charset="windows-1252">\n\x81',
            "is not text in WINDOWS-1252 (see line 2).",
            AS_UTF8,
        ),
        (
            "html",
            b'<meta charset="klingon">',
            'declares the unknown charset "klingon".',
            "Declare a standard one, such as utf-8 or windows-1252.",
        ),
    ],
)
def test_a_document_that_does_not_decode_gives_the_cause_and_remedy(
    extension, data, problem, remedy
):
    assert read(extension, data) == reader.ReadResult([], {}, problem, remedy)


def test_content_controls_insertions_and_text_boxes_are_read():
    def said(text):
        return f"<w:r><w:t>{text}</w:t></w:r>"

    document = docx.Document()
    document.styles.add_style("Mine", 1).base_style = document.styles["Heading 1"]
    document.add_paragraph("Top", "Mine")
    for xml in (
        f"<w:sdtContent><w:p>{said('control')}<w:del>{said('gone')}</w:del></w:p></w:sdtContent>",
        f"<w:tbl><w:tr><w:tc><w:p>{said('a')}</w:p></w:tc><w:sdt><w:tc><w:p><w:ins>{said('b')}</"
        "w:ins></w:p></w:tc>"
        "</w:sdt></w:tr></w:tbl>",
        f"<w:p>{said('anchor')}<w:r><w:pict><w:p>{said('box')}</w:p></w:pict></w:r></w:p>",
    ):
        document.element.body.append(parse_xml(f"<w:sdt {nsdecls('w')}>{xml}</w:sdt>"))
    document.save(file := io.BytesIO())

    assert read("docx", file.getvalue()).passages == [
        ("Top\ncontrol\na | b\nanchor\nbox", 1, "Top", 0)
    ]


def test_a_partly_scanned_pdf_gives_its_text_and_names_the_other_pages():
    found = read("pdf", pdf("Pump", None, "", None))

    assert [passage.text for passage in found.passages] == [
        "Pump"
    ] and "probably scanned (2, 4)" in found.problem


def packed(size):
    with zipfile.ZipFile(file := io.BytesIO(word("Hi")), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "padding", bytes(size - sum(member.file_size for member in archive.infolist()))
        )
    return file.getvalue()


@pytest.mark.parametrize(
    ("extension", "make", "said"),
    [
        ("pdf", lambda: pdf("Secret", password="x"), "is encrypted"),
        ("pdf", lambda: pdf("", ""), "scanned"),
        ("pdf", lambda: pdf("Cut")[:200], "is damaged"),
        ("pdf", lambda: b"", "is damaged"),
        ("pdf", lambda: pdf(*[""] * (limits.DOCUMENT_PAGES + 1)), "2,000 pages"),
        ("docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "is encrypted"),
        ("docx", lambda: word("Cut")[:900], "is damaged"),
        ("docx", lambda: packed(limits.DOCUMENT_UNPACKED + 1), "unpacks to over 100 MB"),
        ("xml", lambda: "<a><b></a>", "not well-formed"),
        (
            "xml",
            lambda: '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>',
            "declares XML entities",
        ),
        ("txt", lambda: "Notes".encode("utf-16-be"), "no byte order mark"),
        ("txt", lambda: b"\x89PNG\0\0\0\r", "not text"),
        ("txt", lambda: "x" * (limits.DOCUMENT_TEXT + 1), "over 8 MB of text"),
    ],
)
def test_a_bad_document_says_what_is_wrong(extension, make, said):
    found = read(extension, make())

    assert found.passages == [] and said in found.problem


@pytest.mark.parametrize(
    ("extension", "make"),
    [
        ("pdf", lambda: pdf("Hi", *[""] * (limits.DOCUMENT_PAGES - 1))),
        ("docx", lambda: packed(limits.DOCUMENT_UNPACKED)),
        ("txt", lambda: "x" * limits.DOCUMENT_TEXT),
    ],
)
def test_a_document_at_a_limit_is_read(extension, make):
    found = read(extension, make())

    assert found.passages and not found.problem


def test_a_document_that_takes_too_long_costs_only_itself(monkeypatch):
    with closing(reader.ReaderProcess()) as process:
        with monkeypatch.context() as patch:
            patch.setattr(limits, "DOCUMENT_SECONDS", 0)
            late = process.read("md", b"- a\n" * 500_000)

        assert not late.is_final and "took over" in late.problem
        assert process.read("txt", b"next").passages[0].text == "next"


@given(
    st.lists(
        st.tuples(
            st.text("ab. \n", min_size=1), st.integers(1, 400), st.integers(0, 2), st.integers(0, 1)
        )
    )
)
def test_passages_keep_all_of_the_text_and_stay_small(parts):
    paragraphs = [
        Paragraph(text, 1, level, page)
        for unit, n, level, page in parts
        if (text := (unit * n).strip())
    ]

    found = passages.make_passages(paragraphs)

    assert "".join("".join(passage.text.split()) for passage in found) == "".join(
        "".join(p.text.split()) for p in paragraphs
    )
    assert all(0 < len(passage.text) <= limits.PASSAGE_CHARACTERS for passage in found)
