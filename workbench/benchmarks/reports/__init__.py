"""Reports: tables with confidence intervals, as text, CSV and HTML."""
