"""The Train view in a browser."""

import re

import pytest
from playwright.sync_api import expect

SEVEN = [(0.38, 0.24), (0.6, 0.24), (0.46, 0.78)]
MARKUP = "<img src=x onerror=alert(1)>.png"


@pytest.mark.both_browsers
def test_a_run_is_stopped_kept_tried_and_loaded_again(visit, page):
    view = visit("train")
    view.enter("alphabet", "07")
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
    expect(view["stage"]).to_have_text(re.compile(r"after \d+ of 900 rounds"))
    expect(view["runs"].locator(".recipe")).to_contain_text(re.compile(r"Did \d+ of 900 rounds of this plan"))
    expect(view["accuracy"].locator("circle")).to_be_visible()
    expect(view["matrix"].locator("td")).to_have_count(4)
    view.drag("pad", *SEVEN)
    expect(view["reading"]).to_have_text("7")

    view.choose("Load a model file", (MARKUP, view.download("Download").read_bytes()))
    expect(view["runs"].locator(".name")).to_have_text([MARKUP, "Run 1"])
    expect(view["runs"].locator("tr").last).to_contain_text(re.compile(r"\d s.*\d%"))
    view.button("Delete Run 1").click()
    expect(view["runs"].locator(".name")).to_have_text([MARKUP])


def submitted(view, page):
    """What the form would start a run with."""
    page.route("**/api/runs", lambda route: route.abort())
    with page.expect_request("**/api/runs") as request:
        view["start"].click()
    return request.value.post_data_json


def test_numbers_may_have_their_thousands_parted(visit, page):
    view = visit("train")
    view.field("samples").fill("20,000")
    for net, text, sizes, words in [
        ("Rosenblatt", "64,000", [64_000], "64,000 A-units."),
        ("Rosenblatt", "2 500", [2500], "2,500 A-units."),
        ("MLP", "1,024, 300,100", [1024, 300, 100], "3 layers of 1,024, 300 and 100 neurons."),
        ("MLP", "0", [], "No hidden layer."),
    ]:
        view.root.get_by_label(net).check()
        view.field("hidden").fill(text)
        expect(view["hiddenNote"]).to_have_text(words)
        asked = submitted(view, page)
        assert (asked["hidden"], asked["samples"]) == (sizes, 20_000)


@pytest.mark.parametrize("device", [{"viewport": {"width": 390, "height": 700}}])
def test_a_bad_value_is_told_beside_its_field_even_in_a_folded_section(visit, workspace):
    view = visit("train")
    for name, text, cause in [
        ("epochs", "99", "This must be at most 30."),
        ("seed", "1.5", "This must be a whole number."),
        ("learning_rate", "0", "This should be greater than 0."),
        ("samples", "12", "from 100 to 1,000,000"),
        ("hidden", "100,0", "sizes such as 300,100"),
        ("hidden", "5000", "A layer may have up to 1,024 neurons."),
    ]:
        folded = view.root.locator("details", has_text="How it learns")
        folded.evaluate("section => section.open = true")
        usual = view.field(name).input_value()
        view.field(name).fill(text)
        folded.evaluate("section => section.open = false")
        view["start"].click()
        expect(view.fault(name)).to_contain_text(cause)
        expect(view.fault(name)).to_be_in_viewport()
        view.field(name).fill(usual)
    assert workspace.runs.all() == []


def test_the_chosen_fonts_outlast_a_change_of_alphabet(visit, page):
    view = visit("train")
    expect(view["fontSummary"]).to_contain_text("all")
    view["fontSummary"].click()
    view.button("None").click()
    view["fontList"].locator("[title='DejaVuSans'] input").first.check()
    chosen = submitted(view, page)["fonts"]
    view.button("Hex").click()
    asked = submitted(view, page)
    assert (asked["alphabet"], asked["fonts"], len(chosen)) == ("0123456789ABCDEF", chosen, 1)
    expect(view["fontSummary"]).to_contain_text("Fonts: 1 of")


def test_other_curves_are_named_and_each_accuracy_is_explained(visit, client, until):
    settings = {"net": "mlp", "hidden": [8], "samples": 200, "plain": True}
    for _ in range(2):
        run = client.post("/api/runs", json=settings).json()["id"]
        until(lambda run=run: client.get(f"/api/runs/{run}").json()["state"] == "finished")
    view = visit("train")
    expect(view["legend"].locator("li")).to_have_text(["Run 2", "Run 1"])
    key = (
        view["legend"].locator("li").last.evaluate("key => getComputedStyle(key, '::before').borderTopColor")
    )
    expect(view["accuracy"].locator(".other")).to_have_css("stroke", key)
    expect(view["figures"].locator("dt")).to_have_text(
        ["Right on its own samples", "On real handwriting", "Time"]
    )
    expect(view["figuresNote"]).to_contain_text(re.compile("1,000 new ones.*1,797 digits that people wrote"))
    expect(view["runs"]).not_to_contain_text("plan")
