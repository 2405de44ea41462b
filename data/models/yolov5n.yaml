# Plain YOLOv5n.
extends: yolov5s.yaml
depth_multiple: 0.33
width_multiple: 0.25
