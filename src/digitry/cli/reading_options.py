"""The options that `read` and `watch` share. Each has the name of `digitry.read`'s argument."""

from functools import partial

from digitry.cli.declaring import flag, option, together
from digitry.cli.options import MIN_CONFIDENCE, WORD_MODEL, model_option

PLACE = "Where it is"
_place, _known = partial(option, group=PLACE), partial(option, group="What you know of the number")

READING = together(
    _place(
        "--crop",
        "X,Y,W,H",
        "Search only this region. Repeat it for several, as NAME=X,Y,W,H or NAME=X,Y,W,H:PATTERN.",
        multiple=True,
    ),
    _place(
        "--dial",
        "X,Y,W,H",
        "A needle dial; X,Y,W,H:ccw if it counts anticlockwise. Repeat it from the highest place down.",
        multiple=True,
    ),
    _place(
        "--rotate",
        "DEGREES",
        "Turn the picture clockwise, before any crop. Any angle, 0 too, settles which way is up.",
        float,
    ),
    flag("--single", "Each picture is one number, whatever its gaps.", group=PLACE),
    flag("--largest", "Give only the most prominent number.", group=PLACE),
    _place("--label", "WORDS", "Give only the numbers with such a label, as in TOTAL."),
    _known(
        "--pattern",
        "PATTERN",
        "Such as '#####.#'. # is a digit, * any number of digits, ? follows what is optional.",
    ),
    _known("--decimals", "N", "The last N digits follow a point, shown or not.", int),
    _known("--min minimum", "VALUE", "The least it can be.", float),
    _known("--max maximum", "VALUE", "The most it can be.", float),
    _known(
        "--scale",
        "FACTOR",
        "Multiply a meter's value. With dials alone, this is the worth of a step of the first.",
        float,
        default=1,
    ),
    flag("--words", "Read the printed words too."),
    WORD_MODEL,
    model_option("numbers"),
    MIN_CONFIDENCE,
)
