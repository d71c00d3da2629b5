"""Conversations from elsewhere: collecting, reading, masking, importing and erasing them."""
