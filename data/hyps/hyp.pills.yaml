# The default recipe. A file given to --hyp needs only the keys that it changes.
optimizer: AdamW
nominal_batch: 16  # gradients accumulate until this many images have been seen
lr0: 0.002
lrf: 0.01  # the last learning rate, as a share of lr0
momentum: 0.9
weight_decay: 0.0005
warmup_epochs: 1
warmup_steps: 30  # the least that warm-up lasts
warmup_momentum: 0.8  # SGD only
warmup_bias_lr: 0.1  # SGD only
ema_ramp: 2000  # steps over which the weight average's memory grows

box: 0.05
cls: 0.5
cls_pw: 1  # plain head only
obj: 1.0
obj_pw: 1
iou_t: 0.2  # unused, as in YOLOv5
anchor_t: 4  # an anchor answers for boxes within this factor of its size
anchors: 0  # a count per level refits them to the data
fl_gamma: 0

# Colour and imprint name a pill, so colours move little and nothing is mirrored.
hsv_h: 0.01
hsv_s: 0.2
hsv_v: 0.3
degrees: 0
translate: 0.1
scale: 0.3
shear: 0
perspective: 0
rot90: 1  # chance of turning each photo by 0 to 3 quarter turns
flipud: 0
fliplr: 0
mosaic: 1
mixup: 0
copy_paste: 0  # needs polygon labels
