# YOLOv5n with the PGP head in place of Detect.
extends: pgp-yolov5s.yaml
width_multiple: 0.25
