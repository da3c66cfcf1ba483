"""Tables from a PDF's own text."""

import ctypes
import io
import re

import numpy as np
import pypdfium2 as pdfium
import pytest
from matplotlib.figure import Figure

import digitry
from digitry.imaging.load import load_typeset

TOWNS = [
    ["Town", "Area", "People", "Change"],
    ["Besançon", "65.05", "119,198", "-0.4%"],
    ["Łódź", "293.25", "655,279", "-1.2%"],
    ["Αθήνα", "38.96", "643,452", "0.3%"],
    ["Київ", "839.00", "2,952,301", "1.1%"],
]
PROSE = "The figures below were gathered by the towns themselves, and have not been checked by anyone."


def saved(document):
    content = io.BytesIO()
    document.save(content)
    return content.getvalue()


def with_picture(pdf, picture, box, beneath=False):
    """The PDF with a picture on its page, at the left, bottom, width and height of `box`."""
    document = pdfium.PdfDocument(pdf)
    page, image = document[0], pdfium.PdfImage.new(document)
    image.set_bitmap(pdfium.PdfBitmap.from_pil(picture.convert("RGB")))
    image.set_matrix(pdfium.PdfMatrix().scale(*box[2:]).translate(*box[:2]))
    if beneath:
        for text in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT]):
            pdfium.raw.FPDFTextObj_SetTextRenderMode(text, pdfium.raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    page.insert_obj(image)
    page.gen_content()
    return saved(document)


@pytest.mark.parametrize("ruled", [True, False])
def test_text_in_any_script_is_exact_and_prose_stays_out(pdf_of, ruled):
    [table] = digitry.read_tables(pdf_of([PROSE, "Table 1. Four towns", TOWNS, PROSE], ruled=ruled))
    assert (table.rows, table.header_rows, table.ruled, table.sure) == (TOWNS, 1, ruled, True)
    assert [(cell.value, cell.unit) for cell in table.cells[1]] == [
        (None, None),
        (65.05, None),
        (119198, None),
        (-0.4, "%"),
    ]


def test_boxes_are_in_the_pixels_of_the_drawn_page(pdf_of):
    table = digitry.read_table(pdf_of([TOWNS]))
    in_points = np.array(table.cells[1][1].box) * 72 / 200
    assert abs(in_points - [(140, 58), (230, 58), (230, 76), (140, 76)]).max() < 1.5


def test_a_page_of_prose_has_no_table(pdf_of):
    assert digitry.read_tables(pdf_of([PROSE] * 8)) == []


def test_every_table_comes_in_reading_order_and_the_largest_stands_for_the_page(pdf_of):
    small = [["Year", "Rain"], ["2021", "612"], ["2022", "548"]]
    pdf = pdf_of([small, PROSE, TOWNS])
    assert [table.rows for table in digitry.read_tables(pdf)] == [small, TOWNS]
    assert digitry.read_table(pdf).rows == digitry.read_tables(pdf).to_dict()["rows"] == TOWNS
    assert [table.rows for table in digitry.read_tables(pdf, crop="0,0,1600,300")] == [small]


def test_a_merged_heading_stands_at_its_top_left_and_names_its_columns(pdf_of):
    rows = [["", "Rainfall", None, "Sunshine", None], ["Site", "June", "July", "June", "July"]]
    rows += [[site, "41.5", "38.0", "212", "240"] for site in ("Armagh", "Oxford", "Durham")]
    table = digitry.read_table(pdf_of([rows]))
    assert (table.rows[0], table.header_rows, table.cells[0][1].column_span) == (
        ["", "Rainfall", "", "Sunshine", ""],
        2,
        2,
    )
    assert table.headings == ["Site", "Rainfall June", "Rainfall July", "Sunshine June", "Sunshine July"]


def test_dot_leaders_are_dropped_and_dashes_are_kept(pdf_of):
    rows = [
        ["Item", "Cost", "Tax"],
        ["Rope.........", ".5", "—"],
        ["Tar . . . . . .", "-", "12"],
        ["Oars.........", "7", "3"],
    ]
    assert digitry.read_table(pdf_of([rows], ruled=False)).rows[1:] == [
        ["Rope", ".5", "—"],
        ["Tar", "-", "12"],
        ["Oars", "7", "3"],
    ]


def test_a_column_of_dashes_is_no_row_of_minus_signs(pdf_of):
    rows = [
        [first, "-", second, "-"]
        for first, second in (("12.5", "340"), ("8.1", "1275"), ("19.4", "86"), ("5.0", "912"))
    ]
    assert digitry.read_table(pdf_of([rows], ruled=False)).rows == rows


def test_a_raised_footnote_mark_is_no_digit(pdf_of):
    document = pdfium.PdfDocument(
        pdf_of([[["Site", "Depth"], ["Weir", "35"], ["Lock", "48"], ["Ford", "12"]]])
    )
    page, mark = document[0], pdfium.raw.FPDFPageObj_NewTextObj(document, b"Helvetica", 5.5)
    pdfium.raw.FPDFText_SetText(mark, ctypes.cast("2\0".encode("utf-16-le"), pdfium.raw.FPDF_WIDESTRING))
    pdfium.raw.FPDFPageObj_Transform(mark, 1, 0, 0, 1, 224.2, 560 - 36 - 9.5)
    pdfium.raw.FPDFPage_InsertObject(page, mark)
    page.gen_content()
    cell = digitry.read_table(saved(document)).cells[2][1]
    assert (cell.text, cell.value) == ("48²", None)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_page_may_be_turned(pdf_of, degrees):
    document = pdfium.PdfDocument(pdf_of([TOWNS]))
    document[0].set_rotation(degrees)
    assert digitry.read_table(saved(document)).rows == TOWNS
    assert digitry.read_table(saved(document), rotate=-degrees).box == digitry.read_table(pdf_of([TOWNS])).box


@pytest.mark.parametrize("beneath", [True, False], ids=["unpainted", "covered"])
def test_text_that_is_hidden_under_a_scan_is_not_trusted(pdf_of, beneath):
    shown, hidden = (
        [[str(first + 7 * y + 130 * x) for x in range(3)] for y in range(4)] for first in (241, 566)
    )
    scan = pdfium.PdfDocument(pdf_of([shown]))[0].render(200 / 72).to_pil()
    assert digitry.read_table(with_picture(pdf_of([hidden]), scan, (0, 0, 595, 600), beneath)).rows == shown


def test_text_whose_encoding_is_broken_is_read_from_its_pixels(pdf_of):
    rows = [[str(241 + 7 * y + 130 * x) for x in range(3)] for y in range(4)]
    broken = re.sub(rb"/ToUnicode", b"/NoUnicode", pdf_of([rows], family="STIXGeneral"))
    assert load_typeset(broken) is None and digitry.read_table(broken).rows == rows


def by_hand(content, font=b"", more=b"", page=b"", catalogue=b""):
    """A small PDF. PDFium finds its objects with no index."""
    return b"""%%PDF-1.4
    1 0 obj <</Type /Catalog /Pages 2 0 R %b>> endobj
    2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
    3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 300 200] /Contents 4 0 R %b
              /Resources <</Font <</F 5 0 R>>>>>> endobj
    4 0 obj <</Length %d>> stream\n%b\nendstream endobj
    5 0 obj <</Type /Font /Subtype /Type1 /BaseFont /Helvetica %b>> endobj
    %b
    trailer <</Root 1 0 R>>""" % (catalogue, page, len(content), content, font, more)


def grid_of(rows):
    cells = [
        (40 + 70 * x, 150 - 20 * y, text.encode()) for y, row in enumerate(rows) for x, text in enumerate(row)
    ]
    return b" ".join(
        b"%d %d 70 20 re S BT /F 11 Tf %d %d Td (%b) Tj ET" % (x, y, x + 8, y + 6, text)
        for x, y, text in cells
    )


FIGURES = [[str(2410 + 73 * y + 1300 * x) for x in range(3)] for y in range(4)]


@pytest.mark.parametrize("first", [b"0041", b"0033", b"4E00"], ids=["letters", "other digits", "Chinese"])
def test_a_font_that_names_the_wrong_characters_is_not_believed(first):
    names = (
        b"begincmap 1 begincodespacerange <00> <FF> endcodespacerange"
        b" 1 beginbfrange <30> <39> <%b> endbfrange endcmap" % first
    )
    stream = b"6 0 obj <</Length %d>> stream\n%b\nendstream endobj" % (len(names), names)
    pdf = by_hand(grid_of(FIGURES), b"/ToUnicode 6 0 R", stream)
    assert load_typeset(pdf).texts[0] != "2410" and digitry.read_table(pdf).rows == FIGURES


def test_what_is_filled_into_a_form_is_text():
    field = b"6 0 obj <</Type /Annot /Subtype /Widget /FT /Tx /T (a) /V (Zq7) "
    field += b"/Rect [114 112 176 128] /F 4 /DA (/F 11 Tf 0 g)>> endobj"
    form = b"/AcroForm <</Fields [6 0 R] /DR <</Font <</F 5 0 R>>>>>>"
    rows = [list(row) for row in FIGURES]
    rows[2][1] = ""
    cell = digitry.read_table(by_hand(grid_of(rows), b"", field, b"/Annots [6 0 R]", form)).cells[2][1]
    assert (cell.text, cell.confidence) == ("Zq7", 1)


def test_a_picture_of_a_table_among_a_pages_text_is_read_too(pdf_of, tabulate):
    rows = [["14", "3650", "27"], ["28", "492", "63"], ["36", "913", "85"]]
    pdf = with_picture(pdf_of([PROSE, TOWNS]), tabulate(rows), (50, 100, 215, 132))
    assert [table.rows for table in digitry.read_tables(pdf)] == [TOWNS, rows]


def test_writing_that_is_no_text_is_not_lost_in_silence(pdf_of, printed):
    rows = [list(row) for row in TOWNS]
    rows[2][1] = ""
    table = digitry.read_table(with_picture(pdf_of([rows]), printed("75"), (180, 508, 21, 14)))
    assert (table.marked_rows[2][1], table.sure) == ("?", False)


def test_white_text_is_no_part_of_a_table(pdf_of):
    assert digitry.read_tables(pdf_of([TOWNS], ruled=False, color="white")) == []


def test_a_data_frame_has_headings_and_numbers(pdf_of):
    frame = digitry.read_table(pdf_of([TOWNS])).to_pandas()
    assert list(frame.columns) == TOWNS[0] and frame["Town"][1] == "Łódź"
    assert frame["People"].sum() == 119198 + 655279 + 643452 + 2952301


def test_what_the_user_knows_names_and_checks_the_columns(pdf_of):
    table = digitry.read_table(pdf_of([TOWNS]), columns=["town", "km2=*.##@..500"])
    assert table.headings == ["town", "km2", "People", "Change"]
    assert [row[1] for row in table.marked_rows] == ["Area", "65.05", "293.25", "38.96", "?839.00"]
    short = digitry.read_table(pdf_of([TOWNS]), columns=list("abcde"))
    assert (short.sure, short.doubts) == (False, ("it has 4 columns, and 5 were named",))


def test_a_long_narrow_page_is_sure_to_its_last_row():
    rows = [[f"{(37 * row + 91 * column) % 997 * 1.3:.2f}" for column in range(2)] for row in range(400)]
    figure, content = Figure((1.71, 80)), io.BytesIO()
    for column, texts in enumerate(zip(*rows, strict=True)):
        figure.text(
            0.4 + 0.5 * column, 0.995, "\n".join(texts), ha="right", va="top", size=9, linespacing=1.5
        )
    figure.savefig(content, format="pdf")
    table = digitry.read_table(content.getvalue())
    assert table.rows == rows and table.sure


def test_words_beyond_the_page_are_left_out(pdf_of):
    document = pdfium.PdfDocument(pdf_of([TOWNS]))
    document[0].set_cropbox(0, 0, 320, 600)
    assert digitry.read_table(saved(document)).rows == [row[:3] for row in TOWNS]
