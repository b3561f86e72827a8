"""The real rig's server: a page for the operator, and one that turns any phone into a camera."""

from legibly.web.capture.app import serve
from legibly.web.capture.station import Station

__all__ = ["Station", "serve"]
