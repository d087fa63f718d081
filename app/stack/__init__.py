"""Everything that `osce serve` starts on one machine."""
