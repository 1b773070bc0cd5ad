"""The classifier that users hold: its card, checks, result table and checkpoint, and the shipped ones."""
