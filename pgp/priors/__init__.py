"""What is known of the drugs before a photo is seen: which are prescribed together, and how their sizes compare."""
