"""Filters, the Sun, and tables of colours. No torch."""
