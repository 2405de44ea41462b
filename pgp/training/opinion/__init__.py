"""Teach a trained detector's drugs to a network that sees one pill at a time, for `--prescription`."""
