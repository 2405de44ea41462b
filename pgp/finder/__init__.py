"""The head of the shipped finder, which has one class and takes a second opinion on every box."""
