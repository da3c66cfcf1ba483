"""Needle dials, in colour: `needles` has their shapes, `faces` their scales, and `pictures` the camera."""
