# YOLOv5's recipe with the most augmentation.
extends: hyp.scratch-med.yaml
copy_paste: 0.1
