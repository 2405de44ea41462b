"""Are these the right pills? `checker.py` is the place to start. Nothing here needs torch."""
