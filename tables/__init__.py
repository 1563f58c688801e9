"""Tables and JSON as people save them, and CSV that a spreadsheet reads as text."""
