"""Train and score networks that turn a crop of a pill into a vector: the models of the ePillID paper."""
