"""The rating pages: one for each clinician, and one for the study's owner."""
