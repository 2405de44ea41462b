# Plain YOLOv5m.
extends: yolov5s.yaml
depth_multiple: 0.67
width_multiple: 0.75
