"""The desk for tables, used as a person would."""

import csv
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

import digitry
from digitry.reading.tables.review import Drop, Place, StorageError
from digitry.studio.app import create_app

MARKUP = "<img src=x onerror=alert(1)>.png"
RAIN = [["Town", "Rain", "Days"], ["Ayr", "12.5", "14"], ["Bath", "260.0", "9"], ["Cork", "7.2", "21"]]
WIND = [["Ship", "Knots", "Crew"], ["Ely", "3.5", "2"], ["Fife", "4.5", "7"], ["Goole", "9.0", "11"]]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
SLOW = """([method, delay]) => {
    const quick = fetch;
    window.fetch = async (url, options) => {
        if (options?.method === method) await new Promise((resolve) => setTimeout(resolve, delay));
        return quick(url, options);
    };
}"""


@pytest.fixture
def desk(visit, workspace, encoded):
    """Opens the desk with some files on it, each a picture or a PDF's bytes."""

    def open_with(*files):
        for number, file in enumerate(files, 1):
            workspace.review.add(file if isinstance(file, bytes) else encoded(file), f"file{number}")
        view = visit("tables")
        expect(view["answer" if files else "start"]).to_be_visible()
        if files:
            expect(view["where"]).to_contain_text("Row")
        return view

    return open_with


def cell(view, row, column, table=0):
    return view["grid"].locator(f"td[data-place='{table} {row} {column}']")


def shown(view):
    return [row.locator("td").all_text_contents() for row in view["grid"].locator("tbody tr").all()]


def downloaded(view):
    return list(csv.reader(view.download("Download CSV").read_text("utf-8-sig").splitlines()))


def saved(view, workspace):
    """The rows of each page's first table, as the server has them."""
    expect(view["saved"]).to_have_text("Saved")
    return [page.sheets[0].table.marked_rows for page in workspace.review.pages()]


def paste(view, text, picture):
    script = """(field, [text, bytes]) => {
        const data = new DataTransfer();
        data.setData("text/plain", text);
        data.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
        const event = new Event("paste", { cancelable: true, bubbles: true });
        return field.dispatchEvent(Object.assign(event, { clipboardData: data }));
    }"""
    return view["answer"].evaluate(script, [text, list(picture)])


@pytest.mark.both_browsers
def test_a_page_is_added_corrected_undone_and_downloaded(desk, page, ruled, figures, encoded):
    view = desk()
    view.choose("Choose files", (MARKUP, encoded(ruled(blot=(1, 2)))))
    expect(view["title"]).to_have_text(MARKUP)
    expect(view["left"]).to_have_text("1 cell to check")
    expect(view["pages"].locator("img")).to_have_js_property("naturalWidth", 200)
    expect(view["answer"]).to_be_focused()
    page.keyboard.type("39\n")
    expect(view["left"]).to_have_text("No doubtful cells")
    page.keyboard.press("Control+z")
    expect(view["left"]).to_have_text("1 cell to check")
    expect(view["edited"]).to_have_text("Undid the answer in row 2, column 3.")
    page.keyboard.type("93\n")
    assert downloaded(view) == figures


@pytest.mark.both_browsers
def test_a_sure_cell_or_a_heading_is_reached_by_mouse_or_keys_when_nothing_is_doubtful(desk, page, pdf_of):
    view = desk(pdf_of([RAIN]))
    expect(view["left"]).to_have_text("No doubtful cells")
    cell(view, 2, 1).click()
    page.keyboard.type("26.0")
    for key in (
        "ArrowUp",
        "ArrowUp",
        "ArrowLeft",
        "F2",
        "s",
        "Tab",
        "x",
        "Escape",
        "Tab",
        "ArrowDown",
        "7",
        "Enter",
    ):
        page.keyboard.press(key)
    expect(view["where"]).to_have_text("Row 3, column 3")
    expected = [["Towns", "Rain", "Days"], ["Ayr", "12.5", "7"], ["Bath", "26.0", "9"], RAIN[3]]
    assert downloaded(view) == shown(view) == expected


@pytest.mark.both_browsers
def test_keys_typed_during_a_slow_save_or_a_slow_turn_of_the_page_all_count(desk, page, ruled, workspace):
    view = desk(ruled(blot=(1, 2)), ruled(blot=(3, 0)), ruled(blot=(0, 1)))
    for method in "PUT", "GET":
        page.evaluate(SLOW, [method, 200])
    page.keyboard.type("678\n912\n34")
    expect(view["title"]).to_have_text("file3")
    page.keyboard.type("5\n")
    expect(view["left"]).to_have_text("No doubtful cells")
    first, second, third = saved(view, workspace)
    assert (first[1][2], second[3][0], third[0][1]) == ("678", "912", "345")
    page.keyboard.press("Shift+Enter")
    expect(view["answer"]).to_have_value("912")


def test_keys_typed_during_a_slow_save_count_within_one_page(desk, page, pdf_of, workspace):
    view = desk(pdf_of([RAIN]))
    page.evaluate(SLOW, ["PUT", 200])
    cell(view, 1, 2).click()
    page.keyboard.type("678\n912\n3\n")
    assert [row[2] for row in saved(view, workspace)[0]] == ["Days", "678", "912", "3"]


def test_what_is_typed_outlives_a_reload_and_a_studio_that_is_away(desk, page, ruled, workspace):
    view = desk(ruled(blot=(1, 2)))
    page.route("**/cells", lambda route: route.abort())
    page.keyboard.type("93\n")
    expect(view["unsaved"]).to_contain_text("1 answer not saved yet. The studio does not answer")
    expect(view["unsaved"]).to_be_in_viewport()
    page.unroute("**/cells")
    assert saved(view, workspace)[0][1][2] == "93"
    cell(view, 0, 0).click()
    page.keyboard.type("121")
    page.reload()
    expect(cell(view, 0, 0)).to_have_text("121")
    assert saved(view, workspace)[0][0][0] == "121"


def test_an_answer_that_meets_a_full_disk_is_sent_again(desk, page, ruled, workspace, monkeypatch):
    def fail(*_):
        raise StorageError("the disk is full")

    view = desk(ruled(blot=(1, 2)))
    with monkeypatch.context() as patch:
        patch.setattr(workspace.review, "answer_many", fail)
        page.keyboard.type("93\n")
        expect(view["unsaved"]).to_contain_text("The disk is full")
    assert saved(view, workspace)[0][1][2] == "93"


@pytest.mark.both_browsers
def test_corrections_of_one_page_outlast_other_pages_new_files_and_a_refused_one(
    desk, page, pdf_of, ruled, encoded
):
    view = desk(pdf_of([RAIN], [RAIN[:1] + WIND[1:]]))
    cell(view, 1, 1).click()
    page.keyboard.type("99.9")
    page.keyboard.press("PageDown")
    expect(view["title"]).to_have_text("file1, page 2")
    assert downloaded(view)[1][:5] == ["file1", "1", "2", "Ayr", "99.9"]
    view.give(
        "drop", ("notes.png", "image/png", b"a shopping list"), ("scan.png", "image/png", encoded(ruled()))
    )
    expect(view["title"]).to_have_text("scan.png")
    expect(view["uploadProblem"]).to_contain_text("notes.png: is not a PNG")
    expect(view["uploadProblem"]).to_be_in_viewport()
    view["pages"].get_by_text("file1, page 1").click()
    expect(cell(view, 1, 1)).to_have_text("99.9")


def test_every_table_of_every_dropped_file_is_shown_and_downloaded(desk, page, pdf_of, encoded):
    view = desk()
    two = pdf_of([RAIN, "And at sea:", WIND])
    blank = encoded(Image.new("L", (300, 200), 240))
    view.give("drop", ("a.pdf", "application/pdf", two), ("b.png", "image/png", blank))
    expect(view["uploading"]).to_have_text("Added 2 pages.")
    assert shown(view) == RAIN + WIND
    cell(view, 3, 2).click()
    for key in "ArrowDown", "ArrowDown", "8":
        page.keyboard.press(key)
    lines = downloaded(view)
    assert ["a.pdf", "1", "2", "Ely", "3.5", "8", ""] in lines
    assert ["a.pdf", "1", "4", *RAIN[3], ""] in lines
    assert (lines[-1][0], lines[-1][-1]) == ("b.png", "no table")
    view["pages"].get_by_text("b.png").click()
    expect(view["grid"]).to_contain_text("No table was found on this page")


def test_a_stale_tab_neither_overwrites_an_answer_nor_drops_the_wrong_row(
    desk, page, ruled, figures, workspace
):
    view = desk(ruled(blot=(1, 2)))
    [(other, slot)] = workspace.review.doubtful()
    workspace.review.answer(other.id, slot.key, "93")
    page.keyboard.press("Enter")
    expect(view["refused"]).to_contain_text("answered elsewhere with “93”, which is kept")
    expect(cell(view, 1, 2)).to_have_text("93")
    page.route("**/api/review", lambda route: route.abort())  # It is not to catch up by itself.
    workspace.review.edit(Place(other.id), Drop("row"))
    view.button("Drop the row").click()
    expect(view["editProblem"]).to_contain_text("changed elsewhere")
    assert saved(view, workspace) == [figures[1:]]


def test_text_that_comes_with_a_picture_is_pasted_as_text(desk, pdf_of, ruled, encoded, workspace):
    view = desk(pdf_of([RAIN]))
    cell(view, 2, 1).click()
    assert paste(view, "26.0\r\n", encoded(ruled())), "the browser is left to put it in the field"
    paste(view, "1\t2\r\n3\t4\r\n", encoded(ruled()))
    paste(view, "1\t2\t3", encoded(ruled()))
    expect(view["refused"]).to_contain_text("beyond the table")
    expect(view["uploading"]).to_be_empty()
    assert saved(view, workspace) == [[*RAIN[:2], ["Bath", "1", "2"], ["Cork", "3", "4"]]]
    paste(view, "", encoded(ruled()))
    expect(view["pageCount"]).to_have_text("2 pages")


def test_the_list_flags_what_the_download_flags_and_tells_files_of_one_name_apart(desk, pdf_of):
    view = desk()
    tables = [[*row, "7"] for row in RAIN], RAIN, [RAIN[0], *WIND[1:]]
    view.give("drop", *(("scan.pdf", "application/pdf", pdf_of([own])) for own in tables))
    expect(view["uploading"]).to_have_text("Added 3 pages.")
    flagged = {line[0]: line[-1] for line in downloaded(view) if line and line[0] != "file"}
    assert flagged == {"scan.pdf": "column count differs: 4, not 3", "scan.pdf (2)": "", "scan.pdf (3)": ""}
    expect(view["pages"].locator(".name")).to_have_text(list(flagged))
    assert view["pages"].locator(".flag").all_text_contents() == list(flagged.values())


@pytest.mark.both_browsers
def test_rows_and_columns_are_changed_and_described_on_all_pages(desk, page, pdf_of):
    view = desk(pdf_of([RAIN], [RAIN[:1] + WIND[1:]]))
    cell(view, 2, 1).click()
    for button, count in ("Join the row with the next", 9), ("Split the row", 12):
        view.button(button).click()
        expect(view["grid"].locator("tbody td")).to_have_count(count)
        expect(view["grid"]).to_have_attribute("aria-busy", "false")
    assert shown(view) == RAIN
    for count in 9, 12:
        view["undo"].click()
        expect(view["grid"].locator("tbody td")).to_have_count(count)
    cell(view, 2, 2).click()
    view["everywhere"].check()
    view.button("Drop the column").click()
    expect(view["edited"]).to_have_text("Done in 2 tables.")
    view["grid"].locator("thead th").nth(1).click()
    for text, key in ("mm", "Tab"), ("*.#", "Tab"), ("300", "Tab"), ("200", "Enter"):
        page.keyboard.type(text)
        page.keyboard.press(key)
    expect(view["columnProblem"]).to_contain_text("is above the maximum")
    view.field("minimum").fill("3,6")
    page.keyboard.press("Enter")
    expect(view["left"]).to_have_text("2 cells to check")
    expect(view["answer"]).to_be_focused()
    page.keyboard.press("Enter")
    expect(view["why"]).to_contain_text("at least 3.6 and at most 200")
    page.keyboard.type("26.0\n")
    assert [line[4] for line in downloaded(view)] == ["mm", "12.5", "26.0", "7.2", "?3.5", "4.5", "9.0"]


def test_a_removed_page_comes_back_with_its_answers(desk, page, ruled):
    view = desk(ruled(blot=(1, 2)))
    page.keyboard.type("93")
    view.button("Remove page").click()
    expect(view["start"]).to_be_visible()
    view["undo"].click()
    expect(cell(view, 1, 2)).to_have_text("93")


def test_the_picture_follows_the_cell_and_a_click_on_it_chooses_one(desk, page, ruled):
    view = desk(ruled().rotate(90, expand=True))
    outline = view["picture"].locator(".current")
    for _ in range(3):
        view.button("Zoom in").click()
    cell(view, 3, 2).click()
    expect(outline).to_be_in_viewport(ratio=0.9)
    view.button("Whole page").click()
    page.evaluate("new Promise(requestAnimationFrame)")
    box = outline.bounding_box()
    assert box["width"] > box["height"], "it is turned upright"
    page.mouse.click(box["x"] - box["width"] / 2, box["y"] - box["height"] / 2)
    expect(view["answer"]).to_have_value("61")
    view["title"].click()
    page.keyboard.type("16")
    expect(cell(view, 2, 1)).to_have_text("16")


@pytest.mark.parametrize("device", [PHONE])
def test_on_a_phone_two_fingers_zoom_and_the_buttons_leave_the_keyboard_up(desk, page, ruled, workspace):
    view = desk(ruled(blot=(1, 2)))
    expect(view["answer"]).not_to_be_focused()
    outline, glass = view["picture"].locator(".current"), view["picture"].bounding_box()
    expect(outline).to_be_in_viewport()
    before, screen = outline.bounding_box()["height"], page.context.new_cdp_session(page)
    for kind, gap in ("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 0):
        fingers = [{"x": 195 + side * gap, "y": glass["y"] + 60} for side in (-1, 1) if gap]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
    assert outline.bounding_box()["height"] == pytest.approx(2 * before, rel=0.15)
    view["answer"].tap()
    page.keyboard.type("9")
    view["letters"].tap()
    expect(view["answer"]).to_have_attribute("inputmode", "text")
    page.keyboard.type("a")
    view["next"].tap()
    expect(view["answer"]).to_be_focused()
    assert saved(view, workspace)[0][1][2] == "9a"


@pytest.mark.parametrize("device", [PHONE])
def test_on_a_phone_the_cut_out_and_the_cell_stay_above_the_keyboard(desk, page, ruled):
    view = desk(ruled())
    cell(view, 3, 2).tap()
    # A keyboard shrinks only the visual viewport.
    page.evaluate("""() => {
        Object.defineProperty(visualViewport, "height", { value: 430 });
        visualViewport.dispatchEvent(new Event("resize"));
    }""")
    chosen, cut_out, field = (
        own.bounding_box() for own in (cell(view, 3, 2), view["cutOut"], view["answer"])
    )
    edges = [edge for box in (chosen, cut_out, field) for edge in (box["y"], box["y"] + box["height"])]
    assert [0, *edges, 430] == sorted([0, *edges, 430])
    expect(view["answer"]).to_have_attribute("inputmode", "decimal")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_samples_are_looked_over_and_tuned_on_and_in_use_follows_the_menu(
    desk, page, ruled, figures, workspace
):
    view = desk(ruled())
    expect(view["tune"]).to_be_disabled()
    texts = [text for row in figures[:3] for text in row]
    paste(view, "\n".join(map("\t".join, figures[:3])), b"")
    expect(view["kept"]).to_have_text("9 samples")
    view["gallery"].locator("summary").click()
    expect(view["samples"].locator("img")).to_have_count(9)
    view.button("Delete the sample 208").click()
    expect(view["samples"].locator("img")).to_have_count(8)
    assert set(digitry.load_dataset(workspace.review.corrections).labels) == set(texts) - {"208"}

    view.field("samples").fill("5")
    view["tune"].click()
    expect(view["settings"].locator(".fault")).to_have_text("This must be at least 100.")
    view.field("samples").fill("100")
    view["tune"].click()
    expect(view["gain"]).to_have_text(re.compile(r"Before\d+%After\d+%"))
    expect(view["judgement"]).to_contain_text("2 samples that the tuning never saw")
    assert digitry.load(view.download("Download it")).recipe["pictures"] == 6
    view.button("Read with it").click()
    expect(view["model"].locator(":checked")).to_have_text("Tuned 1")
    page.reload()
    expect(view["use"]).to_have_text("In use")
    view["model"].select_option("numbers")
    expect(view["use"]).to_have_text("Read with it")


@pytest.mark.both_browsers
def test_back_returns_to_draw(page, address):
    page.goto(address)
    page.get_by_role("link", name="Photo").click()
    expect(page.locator("#photo-view")).to_be_visible()
    page.evaluate("history.back()")
    expect(page.locator("#draw-view")).to_be_visible()


def test_a_view_that_cannot_be_fetched_says_so_in_plain_words(visit, page):
    visit("read/draw")
    page.route("**/static/views/*", lambda route: route.abort())
    page.get_by_role("link", name="Tables").click()
    expect(page.locator("#toast")).to_contain_text("The studio does not answer")


def test_the_pictures_come_with_the_token_too(page, workspace, serve_app, ruled, encoded):
    workspace.review.add(encoded(ruled()))
    with serve_app(create_app(workspace, "sesame")) as address:
        page.goto(f"{address}/#tables")
        page.get_by_label("Token").fill("sesame")
        page.keyboard.press("Enter")
        expect(page.locator(".thumbnails img")).to_have_js_property("naturalWidth", 200)
        expect(page.locator("td.current")).to_have_text("120")
