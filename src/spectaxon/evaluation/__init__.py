"""Scores with their intervals, reports and plots, for any classifier."""
