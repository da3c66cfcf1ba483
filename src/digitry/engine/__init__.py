"""Arrays in, arrays out: layers, losses, optimisers and the training loop, on explicit SIMD and threads."""

from digitry.engine.backend.simd import LANES
from digitry.engine.backend.threads import map_on_threads, thread_count
from digitry.engine.ctc import CTC
from digitry.engine.gradients import Backpropagation, backpropagate, check_gradient
from digitry.engine.layers.activations import Logistic, ReLU, Softmax, Step, Tanh
from digitry.engine.layers.base import Layer, Parameter
from digitry.engine.layers.conv import Conv
from digitry.engine.layers.dense import Dense
from digitry.engine.layers.dropout import Dropout
from digitry.engine.layers.norm import BatchNorm
from digitry.engine.layers.pool import AveragePool, MaxPool
from digitry.engine.layers.recurrent import Recurrent
from digitry.engine.layers.reshape import Columns, Flatten
from digitry.engine.layers.residual import Residual
from digitry.engine.loop import Callback, History, run_epochs
from digitry.engine.losses import MSE, Arctan, BinaryCrossEntropy, CrossEntropy, Loss, RootMSE, SquaredError
from digitry.engine.network import Network
from digitry.engine.optimizers import SGD, AdamW, Muon, Optimizer
from digitry.engine.schedules import Constant, Cosine, OneCycle, Schedule, Trapezoid
from digitry.engine.trainer import Batch, Trainer

__all__ = [
    "CTC",
    "LANES",
    "MSE",
    "SGD",
    "AdamW",
    "Arctan",
    "AveragePool",
    "Backpropagation",
    "Batch",
    "BatchNorm",
    "BinaryCrossEntropy",
    "Callback",
    "Columns",
    "Constant",
    "Conv",
    "Cosine",
    "CrossEntropy",
    "Dense",
    "Dropout",
    "Flatten",
    "History",
    "Layer",
    "Logistic",
    "Loss",
    "MaxPool",
    "Muon",
    "Network",
    "OneCycle",
    "Optimizer",
    "Parameter",
    "ReLU",
    "Recurrent",
    "Residual",
    "RootMSE",
    "Schedule",
    "Softmax",
    "SquaredError",
    "Step",
    "Tanh",
    "Trainer",
    "Trapezoid",
    "backpropagate",
    "check_gradient",
    "map_on_threads",
    "run_epochs",
    "thread_count",
]
