"""Asteroids classified from colours, in any filters."""
