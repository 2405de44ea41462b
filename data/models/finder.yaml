# The shipped finder. It has one class, and a second network judges each box that the first proposes.
extends: finder-proposer.yaml
judge:
  network: mobilenetv4_conv_small.e2400_r224_in1k
  crop: 96  # pixels
