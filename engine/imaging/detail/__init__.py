"""Detail transfer: fits what an edit did to the colours at a small size, and applies that to the full-size source."""
