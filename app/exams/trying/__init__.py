"""What-ifs: what a proposal would do, the changes that it is made of, and keeping it under an address."""
