"""The study file and its pack, checked and resolved into one value."""

from mindgauge.study.check import HARM, Check
from mindgauge.study.criterion import CLOCK, Criterion
from mindgauge.study.load import load_study, results_folder
from mindgauge.study.rules import Gate, Rules
from mindgauge.study.schema import Study

__all__ = [
    "CLOCK",
    "HARM",
    "Check",
    "Criterion",
    "Gate",
    "Rules",
    "Study",
    "load_study",
    "results_folder",
]
