"""`pgpnet compose`: labelled scenes, made from pills that are cut out of a few photos.

While a scene is being made, pictures are float32 RGB from 0 to 1, and outlines are convex polygons of shape (k, 2).
"""
