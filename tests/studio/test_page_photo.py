"""The Photo tab in a browser."""

import io
import shlex
import shutil
import subprocess

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

import digitry


@pytest.mark.both_browsers
def test_a_dragged_box_gives_the_crop_option_that_reads_the_same(visit, printed, encoded, cli):
    picture = Image.new("L", (800, 400), 255)
    picture.paste(printed("4052"), (80, 60))
    picture.paste(printed("386"), (500, 260))
    view = visit("read/photo")
    view.choose("Choose a file", ("meter.png", encoded(picture)))
    expect(view["numbers"].locator(".found")).to_have_text(["4052", "386"])
    expect(view["picture"].locator("polygon")).to_have_count(2)
    view.drag("picture", (0.6, 0.6), (0.8, 0.85))
    expect(view["numbers"].locator(".found")).to_have_text(["386"])
    option = view["flag"].inner_text().split()
    assert list(map(int, option[1].split(","))) == pytest.approx([480, 240, 160, 100], abs=3)
    assert cli("read", *option, "-", stdin=encoded(picture)).out == "386\n"


def test_a_range_chooses_among_the_numbers_and_is_shown_as_each_language_writes_it(visit, sheet, encoded):
    view = visit("read/photo")
    view.choose("Choose a file", ("two.png", encoded(sheet([("4052", 80, 90, 50), ("386", 400, 300, 50)]))))
    view.enter("max", "1000")
    expect(view["numbers"].locator(".found")).to_have_text(["386"])
    expect(view.root.locator(".snippet code")).to_have_text("digitry read --max 1000 two.png")
    view.root.locator(".snippet").get_by_text("Python").click()
    expect(view.root.locator(".snippet code")).to_contain_text("maximum=1000")


@pytest.mark.parametrize("event", ["paste", "drop"])
@pytest.mark.both_browsers
def test_a_picture_that_browsers_cannot_show_is_taken_too(visit, printed, encoded, event):
    view = visit("read/photo")
    view.give(event, ("scan.tiff", "image/tiff", encoded(printed("64"), "TIFF")))
    expect(view["numbers"].locator(".found")).to_have_text(["64"])
    expect(view["picture"].locator("img")).to_be_visible()


@pytest.mark.both_browsers
def test_a_photo_from_the_camera_is_read(visit):
    view = visit("read/photo")
    view.button("Take a photo").click()
    view.page.get_by_role("button", name="Take it").click()
    expect(view["name"]).to_have_text("photo.jpg")
    expect(view["heading"]).to_contain_text("number")


def test_words_labels_and_units_are_shown(visit, page, sheet, encoded):
    view = visit("read/photo")
    view.root.get_by_label("With words").check()
    bill = sheet([("Discount 15%", 80, 90, 40), ("Total 12.50", 80, 200, 40)])
    view.choose("Choose a file", ("bill.png", encoded(bill)))
    reading = digitry.read(bill, words=True)
    expect(view["numbers"].locator(".found")).to_have_text(["15", "12.50"])
    expect(view["numbers"].locator(".unit")).to_have_text(["%"])
    expect(view["numbers"].locator(".caption")).to_have_text([reading.numbers[0].label, "Total"])
    assert view["words"].inner_text() == reading.text
    view.enter("label", "total")
    expect(view["numbers"].locator(".found")).to_have_text(["12.50"])
    expect(view.root.locator(".snippet code")).to_have_text("digitry read --words --label total bill.png")


def test_a_box_is_drawn_from_the_keyboard(visit, page, sheet, encoded):
    view = visit("read/photo")
    view.choose("Choose a file", ("two.png", encoded(sheet([("4052", 80, 90, 50), ("386", 400, 300, 50)]))))
    expect(view["heading"]).to_have_text("2 numbers")
    view["picture"].focus()
    for key in ["Space", *["ArrowRight", "ArrowDown"] * 20, "Space"]:
        page.keyboard.press(key)
    expect(view["numbers"].locator(".found")).to_have_text(["386"])


def swipe(page, box, start, end):
    """A finger moves between two places, given as shares of the box."""
    touch = page.context.new_cdp_session(page)
    for step, (x, y) in enumerate(np.linspace(start, end, 8).tolist()):
        points = [{"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}]
        kind = "touchMove" if step else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


@pytest.mark.parametrize("device", [{"viewport": {"width": 390, "height": 800}, "has_touch": True}])
def test_a_finger_scrolls_over_the_picture_until_it_is_told_to_draw(visit, page, sheet, encoded):
    view = visit("read/photo")
    view.choose("Choose a file", ("one.png", encoded(sheet([("4052", 80, 90, 50)]))))
    expect(view["heading"]).to_have_text("1 number")
    swipe(page, view["picture"].bounding_box(), (0.3, 0.8), (0.6, 0.1))
    page.wait_for_function("() => scrollY > 0")
    expect(view.field("crop")).to_have_value("")

    view.button("Draw a box").click()
    expect(view.button("Draw a box")).to_have_attribute("aria-pressed", "true")
    swipe(page, view["picture"].bounding_box(), (0.1, 0.1), (0.4, 0.9))
    expect(view["option"]).to_be_visible()
    crop = list(map(int, view.field("crop").input_value().split(",")))
    assert crop == pytest.approx([64, 48, 192, 384], abs=4)


def test_a_picture_with_an_exif_turn_is_shown_upright_under_its_boxes(visit, sheet, encoded):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    upright = sheet([("4052", 80, 90, 50)])
    lying = upright.rotate(90, expand=True)
    view = visit("read/photo")
    view.give("drop", ("turned.webp", "image/webp", encoded(lying, "WEBP", exif=exif)))
    expect(view["numbers"].locator(".found")).to_have_text(["4052"])
    shown, box = (
        np.asarray(Image.open(io.BytesIO(view["picture"].screenshot())).convert("RGB")),
        view["picture"].locator("polygon").evaluate("shape => [...shape.points].map(({x, y}) => [x, y])"),
    )
    ink = np.argwhere(shown.max(axis=2) < 60)[:, ::-1] * 640 / shown.shape[1]
    drawn = np.argwhere(np.asarray(upright) < 60)[:, ::-1]
    assert [*ink.min(0), *ink.max(0)] == pytest.approx([*drawn.min(0), *drawn.max(0)], abs=3)
    assert (np.min(box, 0) < ink.mean(0)).all() and (ink.mean(0) < np.max(box, 0)).all()


@pytest.mark.parametrize("device", [{"viewport": {"width": width, "height": 900}} for width in (390, 1400)])
def test_no_label_covers_another_or_a_number(visit, sheet, encoded):
    items = [
        (f"{37 * row + 11 * n + 10}.50", 60 + 130 * n, 40 + 34 * row, 24)
        for row in range(14)
        for n in range(4)
    ]
    view = visit("read/photo")
    view.choose("Choose a file", ("receipt.png", encoded(sheet(items, (700, 1100)))))
    expect(view["numbers"].locator("tr")).to_have_count(len(items))
    tags, boxes = (
        view["picture"]
        .locator(kind)
        .evaluate_all("all => all.map((each) => each.getBoundingClientRect().toJSON())")
        for kind in (".tag:visible", "polygon")
    )

    def covers(a, b):
        """By more than the line round a box."""
        sides = ("left", "right"), ("top", "bottom")
        return all(min(a[high], b[high]) - max(a[low], b[low]) > 2 for low, high in sides)

    assert len(tags) > 10
    assert not [tag for n, tag in enumerate(tags) for other in [*tags[:n], *boxes] if covers(tag, other)]


def test_the_command_for_a_page_gives_that_page_alone(visit, printed, encoded, cli, tmp_path):
    pages = encoded(printed("25"), "PDF", save_all=True, append_images=[printed("46")])
    view = visit("read/photo")
    view.choose("Choose a file", ("two.pdf", pages))
    view["page"].select_option("2")
    expect(view["numbers"].locator(".found")).to_have_text(["46"])
    (tmp_path / "two.pdf").write_bytes(pages)
    command, choice = (
        shlex.split(part) for part in view.root.locator(".snippet code").inner_text().split("|")
    )
    if not shutil.which(choice[0]):
        pytest.skip("the command needs jq")
    assert subprocess.check_output(choice, input=cli(*command[1:]).out, text=True) == "46\n"


@pytest.mark.parametrize("device", [{"viewport": {"width": 390, "height": 700}}])
def test_a_failure_is_told_in_plain_words_beside_its_cause(visit, page, printed, encoded):
    view = visit("read/photo")
    view.choose("Choose a file", ("notes.png", b"a shopping list"))
    expect(view["problem"]).to_contain_text("The picture is not a PNG")
    expect(view["problem"]).to_be_in_viewport()
    view.choose("Choose a file", ("good.png", encoded(printed("64"))))
    expect(view["heading"]).to_have_text("1 number")
    for name, text, cause in [
        ("crop", "9000,9000,5,5", "lies outside the picture"),
        ("pattern", "??", "must follow the character"),
        ("decimals", "-1", "This must be at least 0."),
    ]:
        view.enter(name, text)
        expect(view.fault(name)).to_contain_text(cause)
        expect(view.fault(name)).to_be_in_viewport()
        view.enter(name, "")
        expect(view["heading"]).to_have_text("1 number")

    view.choose("Another picture", ("notes.png", b"a shopping list"))
    expect(view["problem"]).to_be_in_viewport()
    expect(view["name"]).to_have_text("good.png")


def test_an_example_that_cannot_be_fetched_is_told_in_plain_words(visit, page):
    view = visit("read/photo")
    page.route("**/*", lambda route: route.abort())
    view.button("Try an example").click()
    expect(view["problem"]).to_contain_text("The studio does not answer")
