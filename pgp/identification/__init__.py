"""Name pills by comparing their crops with a gallery of enrolled drugs. Nothing here needs torch."""
