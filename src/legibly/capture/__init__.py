"""Photograph documents by a protocol, on a simulated or a real rig."""
