"""Getting draws from Stan: installing, compiling, running, and checking that they converged."""
