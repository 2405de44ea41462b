# YOLOv5s with the PGP head in place of Detect.
extends: yolov5s.yaml
pgp:
  pool: {2: 4, 4: 3, 17: 3, 20: 1, 23: 1}  # layer: how many points a side are read from it, over each box
  features: 128  # the width of a pill's visual feature
  graphs: [cooccurrence, size, visual]  # eq. 2, eq. 3 and the visual graph
  transformer: true  # false: one GCN on the mean of the graphs
  channels: 10  # of the graph transformer
  embedding: 64  # the width of the GCN
  aux_loss: 0.1  # the gain of eq. 7, against the class loss
  messages: [cooccurrence, coprescription, size]  # ours, on top of the paper's head
