"""Figures from plain arrays. No torch, so worker processes start quickly."""
