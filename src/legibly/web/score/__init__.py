"""Scoring and enhancing over HTTP, and the page for files and a live camera."""

from legibly.web.score.app import scoring_app

__all__ = ["scoring_app"]
