"""Requests, and a browser. Here is what another HTTP client needs to keep to the same rules."""

from loadstone._net import compression, guard, status
from loadstone._net.messages import Request, Response

__all__ = ["Request", "Response", "compression", "guard", "status"]
