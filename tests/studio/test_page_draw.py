"""The Draw tab in a browser."""

import pytest
from playwright.sync_api import expect

SEVEN = [(0.38, 0.24), (0.6, 0.24), (0.46, 0.78)]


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
