"""Labelled data sets: from a data YAML to training batches. Nothing here writes into a user's data."""
