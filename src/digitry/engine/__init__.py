"""Arrays in, arrays out: layers, losses, optimisers and the training loop, on explicit SIMD and threads."""

from digitry.engine.activations import Logistic, ReLU, Softmax, Step, Tanh
from digitry.engine.convolution import Conv
from digitry.engine.ctc import CTC
from digitry.engine.layers import Columns, Dense, Dropout, Flatten, Layer
from digitry.engine.loop import Callback, History, run_epochs
from digitry.engine.losses import MSE, Arctan, BinaryCrossEntropy, CrossEntropy, Loss, RootMSE, SquaredError
from digitry.engine.network import Network
from digitry.engine.normalisation import BatchNorm
from digitry.engine.optimizers import SGD, AdamW, Muon, Optimizer
from digitry.engine.pooling import AveragePool, MaxPool
from digitry.engine.recurrent import Recurrent
from digitry.engine.schedules import Constant, Cosine, OneCycle, Schedule, Trapezoid
from digitry.engine.simd import LANES
from digitry.engine.stack import Residual
from digitry.engine.step import Backpropagation, backpropagate
from digitry.engine.threads import map_on_threads, thread_count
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
    "map_on_threads",
    "run_epochs",
    "thread_count",
]
