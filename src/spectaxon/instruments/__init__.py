"""What one archive's files mean: a module per archive."""
