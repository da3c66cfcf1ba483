"""The classic networks as scikit-learn estimators. Each one's file states the rule that it learns by."""

from digitry.nets._shared.distortions import Distortions
from digitry.nets._shared.saving import restore
from digitry.nets._shared.scorer import restore_scorer
from digitry.nets._shared.series import forecast, windows
from digitry.nets.agent import Agent
from digitry.nets.convolutional import ConvClassifier
from digitry.nets.elman import ElmanRegressor
from digitry.nets.hopfield import HopfieldMemory
from digitry.nets.kohonen import KohonenMap
from digitry.nets.mlp import MLPClassifier, MLPRegressor
from digitry.nets.neuron import Neuron
from digitry.nets.rosenblatt import RosenblattClassifier

__all__ = [
    "Agent",
    "ConvClassifier",
    "Distortions",
    "ElmanRegressor",
    "HopfieldMemory",
    "KohonenMap",
    "MLPClassifier",
    "MLPRegressor",
    "Neuron",
    "RosenblattClassifier",
    "forecast",
    "restore",
    "restore_scorer",
    "windows",
]
