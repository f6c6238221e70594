"""Target files and databases, matched to the measured genes."""
