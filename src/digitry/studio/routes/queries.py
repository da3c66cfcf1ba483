"""The fixed lists of query parameters. They are the command line's reading options, and none is a path."""

from typing import Annotated, Any

from pydantic import Field, field_validator

from digitry.studio import limits
from digitry.studio.settings import Identifier, Strict


class Choice(Strict):
    model: Identifier | None = Field(None, description="The id of a model that `/api/models` lists.")
    min_confidence: float | None = Field(None, ge=0, le=1, description="From here on a result is sure.")


class Page(Strict):
    page: int | None = Field(None, ge=1, description="Which page of a PDF or TIFF that has several.")


class Classifying(Page, Choice):
    def keywords(self) -> dict[str, Any]:
        """As the library names them."""
        given = self.model_dump(exclude={"model", "page"}, exclude_defaults=True)
        names = {"min": "minimum", "max": "maximum", "column": "columns"}
        return {names.get(name, name): value for name, value in given.items()}


class Turning(Classifying):
    rotate: float | None = Field(
        None,
        description="Turn the picture clockwise by so many degrees, before any crop. It is then upright.",
    )


class Expecting(Turning):
    pattern: str | None = Field(None, description="Such as `#####.#`. In a URL, `#` is written `%23`.")
    decimals: int | None = Field(None, description="So many last digits follow a point, shown or not.")
    min: float | None = Field(None, description="The least that the number can be.")
    max: float | None = Field(None, description="The most that it can be.")

    @field_validator("pattern")
    @classmethod
    def _not_cut_off(cls, pattern: str | None) -> str | None:
        if pattern == "":
            raise ValueError("is empty; a URL ends at #, so write each # as %23")
        return pattern


class Tabulating(Expecting):
    crop: str | None = Field(None, max_length=250, description="Search only `X,Y,W,H`.")
    column: list[Annotated[str, Field(max_length=250)]] = Field(
        [], max_length=limits.COLUMNS, description="`NAME[=PATTERN][@MIN..MAX]`, from the left. Repeatable."
    )


class Reading(Expecting):
    crop: list[Annotated[str, Field(max_length=250)]] = Field(
        [],
        max_length=limits.CROPS,
        description="Search only `X,Y,W,H`, or `NAME=X,Y,W,H:PATTERN`. Repeatable.",
    )
    dial: list[Annotated[str, Field(max_length=250)]] = Field(
        [],
        max_length=limits.CROPS,
        description="A needle dial: `X,Y,W,H` or `NAME=X,Y,W,H:ccw`. Repeatable, the highest place first.",
    )
    scale: float = Field(1, description="Multiply a meter's value.")
    single: bool = Field(False, description="The picture is one number, whatever its gaps.")
    largest: bool = Field(False, description="Give only the most prominent number.")
    words: bool = Field(False, description="Read the printed words too.")
    label: str | None = Field(None, max_length=250, description="Give only the numbers with such a label.")


class Queueing(Choice):
    name: str = Field("page", min_length=1, max_length=255)
