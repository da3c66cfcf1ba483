"""What a request may ask of a training run: `digitry.train`'s options, within the studio's limits."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from digitry.studio import limits

Identifier = Annotated[str, Field(max_length=32)]
SampleCount = Annotated[int, Field(ge=limits.FEWEST_SAMPLES, le=limits.SAMPLES)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Strict(BaseModel):
    """A misspelt option is an error, since passing over it would give a wrong result."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Source(Strict):
    alphabet: str = Field("0123456789", min_length=2, max_length=limits.ALPHABET)
    fonts: list[Identifier] | None = Field(None, min_length=1, max_length=10_000)
    """The ids that `/api/fonts` gave. None stands for all."""
    plain: bool = False
    seed: Seed = 0


class Training(Source):
    samples: SampleCount = 40_000
    net: Literal["cnn", "mlp", "rosenblatt"] = "cnn"
    hidden: list[Annotated[int, Field(ge=1)]] | None = Field(None, max_length=limits.LAYERS)
    activation: Identifier | None = None
    loss: Identifier | None = None
    optimizer: Identifier | None = None
    learning_rate: float | None = Field(None, gt=0, le=100)
    momentum: float | None = Field(None, ge=0, lt=1)
    bias: bool = True
    epochs: int | None = Field(None, ge=1, le=limits.EPOCHS)

    @model_validator(mode="after")
    def _fits_the_net(self) -> Self:
        if self.net != "rosenblatt":
            if max(self.hidden or [0]) > limits.UNITS:
                raise ValueError(f"hidden: a layer may have up to {limits.UNITS:,} neurons")
        elif sum(self.hidden or [0]) > limits.A_UNITS:
            raise ValueError(f"hidden: Rosenblatt's perceptron may have up to {limits.A_UNITS:,} A-units")
        elif self.samples > limits.ROSENBLATT_SAMPLES:
            raise ValueError(f"samples: Rosenblatt's perceptron takes up to {limits.ROSENBLATT_SAMPLES:,}")
        return self


class Tuning(Strict):
    model: Identifier | None = None
    samples: SampleCount | None = None
