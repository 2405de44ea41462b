"""`val.py`: score a model against labelled photos, by COCO's definitions."""
