"""The pages of a series, as blocks: the sittings side by side, the bank of stations, and raters over time."""
