"""The pages that get signed results to their readers, and the page that a reader's link opens."""
