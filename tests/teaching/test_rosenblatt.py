import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import digitry
from digitry.synth.fonts.faces import matplotlib_fonts

FONT = matplotlib_fonts() / "DejaVuSans.ttf"


@pytest.mark.parametrize(
    "options",
    [
        ["--net", "rosenblatt", "--hidden", 8000, "--epochs", 4, "--samples", 1500],
        [
            "--net",
            "mlp",
            "--plain",
            "--activation",
            "logistic",
            "--loss",
            "mse",
            "--optimizer",
            "sgd",
            "--samples",
            8000,
        ],
    ],
    ids=["rosenblatt", "sigmoid mlp"],
)
def test_a_classic_network_learns_from_a_font_and_classify_uses_it(cli, tmp_path, options):
    for digit in "0123456789":
        picture = Image.new("L", (90, 70), 255)
        ImageDraw.Draw(picture).text((10, 5), digit, 0, ImageFont.truetype(FONT, 44))
        picture.save(tmp_path / f"{digit}.png")
    assert cli("train", "-o", "model.safetensors", "--fonts", FONT, *options).status == 0
    ran = cli("classify", tmp_path, "--model", "model.safetensors", "--json")
    texts = [json.loads(line)["text"] for line in ran.out.splitlines()]
    assert texts == list("0123456789")


def test_a_perceptron_of_two_glyphs_is_saved_whole_and_doubts_noise(printed, tmp_path):
    model = digitry.train(
        net="rosenblatt", alphabet="07", fonts=[FONT], samples=1000, hidden=(8000,), epochs=4
    )
    model.save(tmp_path / "model.safetensors")
    result = digitry.load(tmp_path / "model.safetensors").classify(printed("7"))
    assert result == model.classify(printed("7"))
    assert (result.text, result.sure) == ("7", True)
    assert not model.classify(np.random.default_rng(0).integers(0, 256, (40, 40), np.uint8)).sure
