"""Scores, scorers and reports for tagged and segmented sentences."""

from skhmm.metrics._reports import segmentation_report, tagging_report
from skhmm.metrics._scorers import entity_f1_scorer, token_f1_scorer
from skhmm.metrics._scores import entity_f1_score, token_f1_score, word_f1_score

__all__ = [
    "entity_f1_score",
    "entity_f1_scorer",
    "segmentation_report",
    "tagging_report",
    "token_f1_score",
    "token_f1_scorer",
    "word_f1_score",
]
