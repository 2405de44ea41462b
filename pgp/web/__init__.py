"""The page and its JSON API. `app.py` has the routes, and `desk.py` does what they ask."""
