"""The HTTP servers and their pages. They only translate; the work happens in the layers below."""
