"""The life of an exam: its revisions, what-ifs, review, sign-off and removal."""
