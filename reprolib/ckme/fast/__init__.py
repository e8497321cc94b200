"""Fast paths: the recursion on blocks of observations, as array code or compiled loops."""
