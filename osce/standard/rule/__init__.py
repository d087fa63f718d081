"""The pass rule: what it adds to the standard, who meets it, and the mark that is reported."""
