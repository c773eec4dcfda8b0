"""Requests, and a browser. Here is what another HTTP client needs to keep to the same rules."""

from loadstone._net import compression, environment, guard
from loadstone._net.messages import Request, Response, blocked

__all__ = ["Request", "Response", "blocked", "compression", "environment", "guard"]
