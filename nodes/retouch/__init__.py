"""Step1X Retouch: the node that adds a try to a photo's work, and the routes of its panel."""
