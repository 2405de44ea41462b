# The first half of the shipped finder: an ImageNet MobileNetV4 under a small YOLOv5 neck.
# Pills lie at any angle, so the anchors are square. Those of the coarse levels are large, so that
# a level never answers for pills that can crowd into one of its cells.
anchors:
  - [12, 12, 30, 30]  # stride 8
  - [84, 84, 130, 130]  # stride 16
  - [240, 240, 400, 400]  # stride 32

backbone:  # Timm takes a model's name, and the stride at which this layer ends
  - [-1, 1, Timm, [&network mobilenetv4_conv_small.e2400_r224_in1k, 4]]
  - [-1, 1, Timm, [*network, 8]]  # 1
  - [-1, 1, Timm, [*network, 16]]  # 2
  - [-1, 1, Timm, [*network, 32]]
  - [-1, 1, Conv, [128, 1, 1]]
  - [-1, 1, SPPF, [128, 5]]  # 5

head:
  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 2], 1, Concat, [1]]
  - [-1, 1, C3, [96, false]]  # 8

  - [-1, 1, nn.Upsample, [None, 2, nearest]]
  - [[-1, 1], 1, Concat, [1]]
  - [-1, 3, C3, [64]]  # 11: stride 8

  - [-1, 1, Conv, [64, 3, 2]]
  - [[-1, 8], 1, Concat, [1]]
  - [-1, 2, C3, [96]]  # 14: stride 16

  - [-1, 1, Conv, [96, 3, 2]]
  - [[-1, 5], 1, Concat, [1]]
  - [-1, 2, C3, [128]]  # 17: stride 32

  - [[11, 14, 17], 1, Detect, [nc, anchors]]
