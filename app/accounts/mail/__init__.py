"""Mail through the office's own server: addresses, the words of a message, and SMTP."""
