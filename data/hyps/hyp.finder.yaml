# For finder.yaml on composed scenes. They are varied already, and a finder need not keep colours or imprints true.
lr0: 0.0012
weight_decay: 0.1
warmup_epochs: 0
warmup_steps: 150
ema_ramp: 1050  # after 7,000 steps, the average spans the last 700

obj: 2.0
anchor_t: 3

hsv_h: 0.06
hsv_s: 0.45
hsv_v: 0.2
translate: 0.01
scale: 0.12
fliplr: 0.5
mosaic: 0
