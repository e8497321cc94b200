"""Fast paths: the flow in a basis of features, in closed form or by an exponential integrator."""
