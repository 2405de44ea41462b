# A small, drawn data set with prescriptions. It is written to `path` on first use.
path: datasets/demo
format: demo
train: images/train
val: images/val
prescriptions: prescriptions.json
names:
  0: Small white tablet
  1: Large white tablet
  2: Orange tablet
  3: Blue oval
  4: Red and yellow capsule
  5: Viên nang xanh
