"""Read users' CSV and JSON files, and write CSV that is safe to open in a spreadsheet."""
