"""Tables of ratings: into a study, out of it, and for `score` and `agree`."""
