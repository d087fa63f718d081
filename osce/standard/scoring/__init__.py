"""Each candidate's scores: who took what, the board's rulings on them, and their marks by station and by domain."""
