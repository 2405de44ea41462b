"""`train.py`: `command` sets a run up, and `loop` trains whatever it is given."""
