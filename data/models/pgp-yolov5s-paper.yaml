# YOLOv5s with the paper's head alone. The rows of its Table 6 are these switches, under `pgp`:
#   v1  graphs: [cooccurrence], transformer: false, aux_loss: 0
#   v2  graphs: [cooccurrence, visual]
#   v3  graphs: [cooccurrence, size]
#   v4  transformer: false
#   v5  aux_loss: 0
extends: pgp-yolov5s.yaml
pgp:
  messages: []
