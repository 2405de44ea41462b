"""How often a right dose is confirmed, and how often a wrong one passes."""
