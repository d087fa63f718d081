"""The pages of a plan for the next exam. Each shows one kind of plan, from an exam or from a series."""
