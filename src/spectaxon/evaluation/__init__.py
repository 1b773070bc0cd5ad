"""Metrics, and the papers' tables and figures."""
