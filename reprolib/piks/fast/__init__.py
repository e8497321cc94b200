"""Fast paths: Gram blocks in closed form, and the exact, iterative and Nyström solvers."""
