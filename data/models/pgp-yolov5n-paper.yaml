# YOLOv5n with the paper's head alone.
extends: pgp-yolov5s-paper.yaml
width_multiple: 0.25
