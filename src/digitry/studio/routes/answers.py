"""The shapes of the API's answers, for the OpenAPI document. The library's `to_dict` makes them."""

from typing import Annotated, Any, Literal

from pydantic import Field

from digitry.studio.settings import Strict

Box = Annotated[
    list[tuple[float, float]],
    Field(description="Four corners, clockwise from the text's top left, in pixels of the upright picture."),
]


class Guess(Strict):
    text: str = Field(description="The best guess, sure or not. Empty if there is nothing to read.")
    confidence: float = Field(description="The chance that `text` is right.")


class Character(Guess):
    box: Box


class Number(Character):
    value: float | None
    sure: bool
    characters: list[Character]
    name: str | None = Field(description="The name of its crop.")
    unit: str | None
    label: str | None = Field(description="The words before or above it, with `words` or `label`.")
    position: float | None = Field(description="On a counter, the count with the last wheel's fraction.")
    position_confidence: float | None


class Word(Character):
    sure: bool


class Cell(Character):
    value: float | None
    sure: bool
    ink: bool = Field(description="False for an empty cell.")
    unit: str | None = None
    row_span: int = Field(1, ge=1, description="A merged cell stands at its top left place.")
    column_span: int = Field(1, ge=1)


class Result(Guess):
    file: str = Field(description="Always `-`, as for standard input.")
    page: int | None = Field(None, description="Only for a file of pages.")
    sure: bool = Field(description="Check this before you trust `text`.")


class Needle(Character):
    value: float | None
    sure: bool
    name: str | None


class Reading(Result):
    numbers: list[Number]
    words: list[Word] | None = Field(None, description="Only with `words`.")
    value: float | None = Field(None, description="The whole meter's. Only with `dial` or `scale`.")
    dials: list[Needle] | None = Field(None, description="Only with `dial` or `scale`.")


class Classification(Result):
    probabilities: dict[str, float]


class Grid(Guess):
    ruled: bool
    header_rows: int
    rows: list[list[str]]
    cells: list[list[Cell]]


class OneTable(Grid):
    sure: bool
    doubts: list[str] = Field(description="What is unsure about its structure.")
    box: Box
    headings: list[str] = Field(description="One name for each column.")


class Table(Result, Grid):
    """The largest table of a page. `sure` and `confidence` are those of all its tables."""

    tables: list[OneTable] = Field(description="Every table, in reading order.")


class Model(Strict):
    id: str
    name: str
    kind: Literal["reader", "classifier"]
    default: bool


class Error(Strict):
    error: str = Field(description="What went wrong, in plain words.")


REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Error, "description": description}
    for status, description in {
        400: "The body is empty.",
        401: "The token is missing or wrong.",
        403: "The call comes from another site.",
        404: "No model has that id.",
        413: "The body is too large.",
        415: "The body is a form, not the file itself.",
        422: "The picture or an option is unusable.",
        429: "The studio is busy. Try again.",
    }.items()
}
