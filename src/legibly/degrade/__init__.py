"""Pages with known faults: generated documents and seeded degradation models."""
