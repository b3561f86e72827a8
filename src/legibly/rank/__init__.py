"""Ranking images by asking people to compare pairs."""

from legibly.rank.campaign import Campaign
from legibly.rank.raters import RaterReport
from legibly.rank.records import ConflictError, Pair, Settings
from legibly.rank.results import KappaTable, Ranked, Status

__all__ = [
    "Campaign",
    "ConflictError",
    "KappaTable",
    "Pair",
    "Ranked",
    "RaterReport",
    "Settings",
    "Status",
]
