"""What a report is made of, and the formats that a block can take."""
