"""The page in a browser, used as a person would."""

import re

import pytest
from PIL import Image
from playwright.sync_api import expect
from starlette.responses import HTMLResponse

from digitry.studio.app import create_app

SEVEN = [(0.38, 0.24), (0.6, 0.24), (0.46, 0.78)]
MARKUP = "<img src=x onerror=alert(1)>.png"
VIEWS = [
    *(f"read/{name}" for name in ("draw", "photo")),
    *("tables", "train"),
    *(f"explore/{name}" for name in ("neuron", "points", "memory", "map", "agent")),
]


@pytest.mark.both_browsers
def test_a_drawn_seven_is_read_by_both_shipped_models(visit):
    view = visit("read/draw")
    view.drag("pad", *SEVEN)
    expect(view["reading"]).to_have_text("7")
    expect(view["bars"].locator("li")).to_have_count(1)
    expect(view["seen"].locator("canvas")).to_be_visible()
    view["model"].select_option("digits")
    expect(view["bars"].locator("li")).to_have_count(10)
    expect(view["reading"]).to_have_text("7")
    expect(view.root.locator("pre")).to_have_text("digitry classify drawing.png")
    view.button("Clear").click()
    expect(view["reading"]).to_be_empty()


def test_the_pad_works_from_the_keyboard(visit, page):
    view = visit("read/draw")
    view["pad"].focus()
    page.keyboard.type("50")
    expect(view["reading"]).to_have_text("50")
    page.keyboard.press("Escape")
    for key in ["ArrowUp"] * 6 + ["Space"] + ["ArrowRight"] * 8 + ["ArrowDown", "ArrowDown", "ArrowLeft"] * 6:
        page.keyboard.press(key)
    expect(view["reading"]).to_have_text("7")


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
    view.field("max").fill("1000")
    view.field("max").blur()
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


def test_a_photo_from_the_camera_is_read(visit):
    view = visit("read/photo")
    view.button("Take a photo").click()
    view.page.get_by_role("button", name="Take it").click()
    expect(view["name"]).to_have_text("photo.jpg")
    expect(view["heading"]).to_contain_text("number")


def test_failures_are_told_in_plain_words(visit, page):
    view = visit("read/photo")
    view.choose("Choose a file", ("notes.png", b"a shopping list"))
    expect(view["problem"]).to_contain_text("The picture is not a PNG")
    page.route("**/api/**", lambda route: route.abort())
    view.button("Try an example").click()
    expect(view["problem"]).to_contain_text("The studio does not answer")


def test_a_run_is_stopped_kept_tried_and_loaded_again(visit, page):
    view = visit("train")
    view.field("alphabet").fill("07")
    view.root.get_by_label("MLP").check()
    view.field("hidden").fill("32")
    view.root.get_by_text("How it learns").click()
    view.field("epochs").fill("30")
    expect(view["samples"].locator("canvas[title='7']")).to_have_count(30)
    expect(view.root.locator("pre")).to_contain_text("--alphabet 07 --samples 40000 --net mlp --hidden 32")
    view["start"].click()
    expect(view["stage"]).to_contain_text(re.compile(r"Round ([2-9]|\d\d+) of 900"))
    page.reload()
    view.button("Stop and keep").click()
    expect(view["state"]).to_have_text("stopped")
    expect(view["accuracy"].locator("circle")).to_be_visible()
    expect(view["matrix"].locator("td")).to_have_count(4)
    view.drag("pad", *SEVEN)
    expect(view["reading"]).to_have_text("7")

    view.choose("Load a model file", (MARKUP, view.download("Download").read_bytes()))
    expect(view["runs"].locator(".name")).to_have_text([MARKUP, "Run 1"])
    expect(view["runs"].locator("tr").last).to_contain_text(re.compile(r"\d s.*\d%"))
    view.button("Delete Run 1").click()
    expect(view["runs"].locator(".name")).to_have_text([MARKUP])


def test_the_neuron_follows_its_sliders(visit):
    view = visit("explore/neuron")
    expect(view["verdict"]).to_have_text("Yes, we go to the sea.")
    view.field("threshold").fill("6.5")
    expect(view["verdict"]).to_have_text("No, we stay at home.")


def test_an_mlp_learns_xor_and_shows_a_step_on_a_placed_point(visit):
    view = visit("explore/points")
    view.field("rate").select_option("1")
    view.button("Learn").click()
    expect(view["figures"]).to_contain_text(re.compile(r"Loss0\.0[0-4]\dRight4 of 4"))
    view["plane"].press("Space")
    expect(view["figures"]).to_contain_text("of 5")
    view.button("Step").click()
    expect(view["numbers"].locator("tr")).to_have_count(5)


def test_the_memory_the_map_and_the_agent_run(visit):
    view = visit("explore/memory")
    view.button("Digit 7").click()
    expect(view["outcome"]).to_have_text("It recalls the 7.")
    view.drag("board", (0.3, 0.2), (0.6, 0.3))
    expect(view["outcome"]).to_have_text("It recalls the 7.")
    view = visit("explore/map")
    expect(view["story"]).to_contain_text("Press Sort")
    view.field("time").fill("57")
    view.button("Sort").click()
    expect(view["story"]).to_contain_text("Like now lies beside like")
    view = visit("explore/agent")
    view.button("Practise").click()
    expect(view["figures"]).to_contain_text(re.compile(r"Stays up for\d+ steps"))


def test_every_view_fits_a_phone_and_shows_its_code(visit, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    for name in VIEWS:
        expect(visit(name).root.locator("pre")).to_contain_text("digitry")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
    ground = page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", ground)


def test_the_api_docs_load_offline(page, address):
    page.goto(f"{address}/docs")
    page.get_by_text("/api/read", exact=True).click()
    expect(page.get_by_text("Every number in a crop, page or photo.")).to_be_visible()


def test_a_page_of_another_site_can_neither_call_nor_read(page, address, workspace, serve_app, matcher_file):
    async def other_site(scope, receive, send):
        if scope["type"] == "http":
            await HTMLResponse("<title>Elsewhere</title>")(scope, receive, send)

    script = """async ([address, model]) => {
        const upload = { method: "POST", mode: "no-cors", body: new Uint8Array(model) };
        await fetch(`${address}/api/models`, upload).catch(() => {});
        return fetch(`${address}/api/models`).then((answer) => answer.text(), () => "refused");
    }"""
    with serve_app(other_site) as elsewhere:
        page.goto(elsewhere)
        assert page.evaluate(script, [address, list(matcher_file.read_bytes())]) == "refused"
    assert workspace.runs.all() == []


def test_the_page_asks_for_the_token_or_takes_it_from_its_link(page, workspace, serve_app):
    with serve_app(create_app(workspace, "sesame")) as address:
        page.goto(address)
        for token in "wrong", "sesame":
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.get_by_text("That token was not accepted.")).to_be_visible(visible=token == "wrong")
        expect(page.get_by_text("Draw here")).to_be_visible()
        page.evaluate("localStorage.clear()")
        page.goto("about:blank")
        page.goto(f"{address}/#token=sesame")
        expect(page.get_by_text("Draw here")).to_be_visible()
        assert "sesame" not in page.url
