"""The parts of the benchmark. Each starts its own servers, and returns columns of figures."""
