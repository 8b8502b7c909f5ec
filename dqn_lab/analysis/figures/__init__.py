"""The report's figures. Each is a function of the comparison, and gives nothing where it has nothing to show."""
