"""The PGP head: name each pill by its appearance, then again in the light of the photo's other pills.

Shapes: G photos, each padded to M pills; N classes; H features.
"""
