"""Deciding every row of a file with a trained model, a batch at a time."""

from csviz.exports.scored_rows.scoring import Scoring, score_file
from csviz.exports.scored_rows.tally import Scored

__all__ = ["Scored", "Scoring", "score_file"]
