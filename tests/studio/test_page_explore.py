"""The Explore view in a browser."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.special import expit

FUNCTIONS = {
    "tanh(sum), and f′ = 1 − output²": (np.tanh, lambda total, output: 1 - output**2),
    "1 / (1 + e^−sum), and f′ = output · (1 − output)": (expit, lambda total, output: output * (1 - output)),
    "max(sum, 0), and f′ = 1 if sum > 0, else 0": (
        lambda total: total.clip(0),
        lambda total, output: total > 0,
    ),
}
"""Each rule as the page states it, and as a reader would work it out."""


def test_the_neuron_follows_its_sliders(visit):
    view = visit("explore/neuron")
    expect(view["verdict"]).to_have_text("Yes, we go to the sea.")
    view.field("threshold").fill("6.5")
    expect(view["verdict"]).to_have_text("No, we stay at home.")


@pytest.mark.both_browsers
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


@pytest.mark.parametrize("activation", ["tanh", "logistic", "relu"])
def test_every_number_of_a_step_follows_from_the_rules_that_are_shown(visit, activation):
    view = visit("explore/points")
    view.field("activation").select_option(activation)
    view.button("Step").click()
    expect(view["traceTitle"]).to_contain_text("(-0.6, -0.6), whose ideal output is 0")
    rules = view["traceRule"].locator("dd").all_inner_texts()
    assert "ε = 0.1" in rules[-1] and "Δbias = ε · δ" in rules[-1]
    rows = [
        [np.array(cell.replace("−", "-").split(), float) for cell in row.locator("td").all_inner_texts()]
        for row in view["numbers"].locator("tr").all()
    ]
    *hidden, last = rows
    outputs = np.concatenate([row[3] for row in hidden])
    neurons = [(row, [-0.6, -0.6], rules[1], last[0][n] * last[5]) for n, row in enumerate(hidden)]
    for row, inputs, rule, error in [*neurons, (last, outputs, rules[2], 0 - last[3])]:
        weights, bias, total, output, slope, delta, _, _ = row
        function, derivative = FUNCTIONS[rule.partition(": f = ")[2].removesuffix(".")]
        on_paper = [weights @ inputs + bias, function(total), derivative(total, output), error * slope]
        on_paper += [0.1 * delta * inputs, 0.1 * delta]
        assert np.concatenate(row[2:]) == pytest.approx(np.concatenate(on_paper), abs=4e-4)


def test_steps_advance_the_epoch_and_the_chart(visit):
    view = visit("explore/points")
    view.button("Step").click()
    expect(view["figures"]).to_contain_text("Epoch0.25")
    view.button("Next step").evaluate("button => [1, 2, 3].forEach(() => button.click())")
    expect(view["figures"]).to_contain_text("Epoch1Loss")
    assert len(view["loss"].locator("polyline").get_attribute("points").split()) == 5


def test_every_digit_is_recalled_from_its_upper_half(visit):
    view = visit("explore/memory")
    for digit in range(10):
        view.button(f"Digit {digit}").click()
        with view.page.expect_response(lambda answer: "null" in (answer.request.post_data or "")):
            view.button("Erase half").click()
        expect(view["outcome"]).to_have_text(f"It recalls the {digit}.")
