"""A classifier or a number reader as ONNX, for other runtimes."""

import json
import os
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from digitry import engine
from digitry.engine.layers.norm import EPSILON
from digitry.engine.settings import pair
from digitry.errors import DigitryError, missing_extra
from digitry.files import write_file
from digitry.imaging.lines import HEIGHT
from digitry.imaging.normalise import PREPROCESSING
from digitry.reading.classifier import GLYPH_SHAPE, Classifier
from digitry.reading.frames import GAIN, USUAL_HEIGHT
from digitry.reading.reader import NumberReader, Reader, WordReader
from digitry.reading.resolving import ModelName, resolve

try:
    import onnx
    from onnx import helper, numpy_helper
except ImportError as error:
    raise missing_extra("export", "onnx", "onnx") from error

OPSET, IR_VERSION = 17, 8
Shape = tuple[int, ...]


class Graph:
    """ONNX nodes in the making. Pictures run through them channels first, as ONNX wants."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: Any, name: str | None = None, **attributes: Any) -> str:
        """Add a node and return its output's name. An input that is not a name becomes a constant."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        name = name or f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def part(self, x: str, start: int, stop: int, name: str | None = None) -> str:
        """x[..., start:stop]"""
        return self.add("Slice", x, [start], [stop], [-1], name=name)

    def layers(
        self, layers: Sequence[engine.Layer], tensors: dict[str, np.ndarray], x: str, shape: Shape
    ) -> str:
        for index, layer in enumerate(layers):
            prefix = f"{index}."
            own = {
                name.removeprefix(prefix): value for name, value in tensors.items() if name.startswith(prefix)
            }
            x, shape = self._layer(layer, own, x, shape), layer.output_shape(shape)
        return x

    def _layer(self, layer: engine.Layer, own: dict[str, np.ndarray], x: str, shape: Shape) -> str:
        biases = [own["biases"]] if "biases" in own else []
        if layer.kind() != type(layer).__name__:
            raise DigitryError(f"{type(layer).__name__} is a layer of your own, which cannot be exported")
        match layer:
            case engine.Conv():
                (top, bottom), (left, right) = layer.window.margins
                weights = own["weights"].reshape(*pair(layer.size), shape[-1], -1).transpose(3, 2, 0, 1)
                pads = [top, left, bottom, right]
                return self.add("Conv", x, weights, *biases, pads=pads, dilations=pair(layer.dilation))
            case engine.Dense() if len(shape) == 3:
                return self.add("Conv", x, own["weights"].T[..., None, None], *biases)
            case engine.Dense():
                return self.add("Gemm", x, own["weights"], *biases)
            case engine.MaxPool() | engine.AveragePool():
                return self.add(
                    type(layer).__name__, x, kernel_shape=pair(layer.size), strides=pair(layer.size)
                )
            case engine.BatchNorm():
                statistics = (own[name] for name in ("gains", "biases", "mean", "variance"))
                return self.add("BatchNormalization", x, *statistics, epsilon=EPSILON)
            case engine.Flatten():
                return (
                    self.add("Flatten", self.add("Transpose", x, perm=[0, 2, 3, 1])) if len(shape) == 3 else x
                )
            case engine.Columns():
                rows_first = self.add("Transpose", x, perm=[0, 2, 1, 3])
                return self.add("Reshape", rows_first, [0, shape[0] * shape[2], 1, -1])
            case engine.Residual():
                return self.add("Add", x, self.layers(layer.layers, own, x, shape))
            case engine.Dropout():
                return x
            case engine.ReLU():
                return self.add("Relu", x)
            case engine.Logistic():
                return self.add("Sigmoid", self.add("Mul", x, layer.steepness))
            case engine.Tanh():
                return self.add("Tanh", self.add("Mul", x, layer.steepness))
            case engine.Step():
                return self.add(
                    "Cast", self.add("GreaterOrEqual", x, layer.threshold), to=onnx.TensorProto.FLOAT
                )
            case engine.Softmax():
                return self.add("Softmax", x, axis=1)
        raise DigitryError(f"a {type(layer).__name__} layer cannot be exported")

    def network(self, network: engine.Network, source: str, shape: Shape) -> str:
        x = self.add("Transpose", source, perm=[0, 3, 1, 2])
        return self.layers(network.layers, network.tensors(), x, shape)

    def model(
        self, inputs: dict[str, list], outputs: dict[str, list], about: dict[str, Any]
    ) -> onnx.ModelProto:
        ends = (
            [
                helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
                for name, shape in side.items()
            ]
            for side in (inputs, outputs)
        )
        model = helper.make_model(
            helper.make_graph(self.nodes, "digitry", next(ends), next(ends), self.constants),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="digitry",
            producer_version=version("digitry"),
        )
        helper.set_model_props(
            model, {key: json.dumps(value, ensure_ascii=False) for key, value in about.items()}
        )
        onnx.checker.check_model(model, full_check=True)
        return model


def export(model: ModelName | Classifier | Reader, path: str | os.PathLike[str]) -> None:
    """Write a model's network as an ONNX file. Its metadata names the classes and the preprocessing."""
    found: Any = resolve(model, Classifier, NumberReader, WordReader)
    if not isinstance(found.network, engine.Network):
        raise DigitryError("Rosenblatt's perceptron cannot be exported; train a cnn or an mlp instead")
    proto = _classifier(found, found.network) if isinstance(found, Classifier) else _reader(found)
    write_file(path, proto.SerializeToString())


def _classifier(classifier: Classifier, network: engine.Network) -> onnx.ModelProto:
    graph, classes = Graph(), len(classifier.alphabet)
    scores = graph.add("Div", graph.network(network, "glyphs", GLYPH_SHAPE), classifier.temperature)
    odds = graph.add("Softmax", scores, axis=1)
    if network.cost(GLYPH_SHAPE).output_shape[0] > classes:  # "not a glyph" is shared among the classes
        share = graph.add("Div", graph.part(odds, classes, classes + 1), float(max(classes, 2)))
        odds = graph.add("Add", graph.part(odds, 0, classes), share)
    graph.add("Identity", odds, name="probabilities")
    about = {
        "kind": "classifier",
        "classes": classifier.alphabet,
        "preprocessing": PREPROCESSING,
        "min_confidence": classifier.min_confidence,
    }
    return graph.model({"glyphs": ["count", *GLYPH_SHAPE]}, {"probabilities": ["count", classes]}, about)


def _reader(reader: Reader) -> onnx.ModelProto:
    graph, layout = Graph(), reader.layout
    x = graph.add("Squeeze", graph.network(reader.network, "views", (HEIGHT, 64, 1)), [2])
    frames, classes = graph.add("Transpose", x, perm=[0, 2, 1]), layout.classes
    graph.add("Softmax", graph.part(frames, 0, classes), axis=-1, name="probabilities")
    middle = graph.add("Add", graph.add("Mul", graph.part(frames, classes, classes + 1), GAIN), HEIGHT / 2)
    growth = graph.add("Exp", graph.add("Div", graph.part(frames, classes + 1, classes + 2), GAIN))
    graph.add("Concat", middle, graph.add("Mul", growth, USUAL_HEIGHT), axis=-1, name="band")
    sizes = {"probabilities": classes, "band": 2}
    if layout.digit_classes:
        graph.add(
            "Div",
            graph.part(frames, classes + 2, classes + 2 + len(layout.digit_classes)),
            GAIN,
            name="rolls",
        )
        sizes["rolls"] = len(layout.digit_classes)
    settings = reader.metadata()
    about = {"kind": reader.KIND, "classes": ["", *layout.characters]}
    about |= {key: settings[key] for key in ("preprocessing", "calibration", "min_confidence")}
    outputs = {name: ["count", "frames", size] for name, size in sizes.items()}
    return graph.model({"views": ["count", HEIGHT, "width", 1]}, outputs, about)
