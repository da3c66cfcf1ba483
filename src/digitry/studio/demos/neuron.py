"""A neuron whose weights are set by hand."""

import itertools
from typing import Any

import numpy as np

from digitry.nets import Neuron
from digitry.studio.demos.settings import NeuronSettings


def neuron(settings: NeuronSettings) -> dict[str, Any]:
    """The neuron's answer to these inputs and to all others, and its activation as a curve over the sum."""
    shape = settings.model_dump(include={"threshold", "activation", "a"})
    unit = Neuron(settings.weights, **shape)
    cases = list(itertools.product((0, 1), repeat=len(settings.weights)))
    total = unit.sums([settings.inputs]).item()
    sums = np.linspace(min(total, -10), max(total, 20), 301)
    return {
        "sum": total,
        "output": unit.output([settings.inputs]).item(),
        "fires": bool(unit.predict([settings.inputs]).item()),
        "cases": [{"inputs": x, "fires": bool(y)} for x, y in zip(cases, unit.predict(cases), strict=True)],
        "curve": np.c_[sums, Neuron([1], **shape).output(sums[:, None])].tolist(),
    }
