"""The plain YOLOv5 detector. It knows nothing of pills and never imports `pgp`.

Boxes are pixel corners (left, top, right, bottom) unless a name says otherwise.
`boxes`, `letterbox`, `augment` and `hyperparameters` need no torch.
"""
