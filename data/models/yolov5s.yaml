# Plain YOLOv5s, v7.0. The other models extend this table. The data set gives the number of classes.
depth_multiple: 0.33
width_multiple: 0.50
anchors:  # width and height in pixels
  - [10, 13, 16, 30, 33, 23]  # stride 8
  - [30, 61, 62, 45, 59, 119]  # stride 16
  - [116, 90, 156, 198, 373, 326]  # stride 32

# [from, repeats, module, arguments]
backbone:
  - [-1, 1, Conv, [64, 6, 2, 2]]
  - [-1, 1, Conv, [128, 3, 2]]
  - [-1, 3, C3, [128]]  # 2: stride 4
  - [-1, 1, Conv, [256, 3, 2]]
  - [-1, 6, C3, [256]]  # 4: stride 8
  - [-1, 1, Conv, [512, 3, 2]]
  - [-1, 9, C3, [512]]  # 6: stride 16
  - [-1, 1, Conv, [1024, 3, 2]]
  - [-1, 3, C3, [1024]]
  - [-1, 1, SPPF, [1024, 5]]  # 9: stride 32

head:
  - [-1, 1, Conv, [512, 1, 1]]  # 10
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 6], 1, Concat, [1]]
  - [-1, 3, C3, [512, false]]

  - [-1, 1, Conv, [256, 1, 1]]  # 14
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 4], 1, Concat, [1]]
  - [-1, 3, C3, [256, false]]  # 17: stride 8

  - [-1, 1, Conv, [256, 3, 2]]
  - [[-1, 14], 1, Concat, [1]]
  - [-1, 3, C3, [512, false]]  # 20: stride 16

  - [-1, 1, Conv, [512, 3, 2]]
  - [[-1, 10], 1, Concat, [1]]
  - [-1, 3, C3, [1024, false]]  # 23: stride 32

  - [[17, 20, 23], 1, Detect, [nc, anchors]]
