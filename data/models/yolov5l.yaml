# Plain YOLOv5l.
extends: yolov5s.yaml
depth_multiple: 1.0
width_multiple: 1.0
