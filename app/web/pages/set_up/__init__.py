"""The pages that take an exam's files, check its marks, and hold its settings."""
