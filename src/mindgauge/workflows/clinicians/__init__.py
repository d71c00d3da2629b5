"""What clinicians are given to rate: their lists, blinding, and workbooks out and back."""
