"""Where inputs come from. Here is what the drop-ins share with the sources: the rules for paths."""

from loadstone._sources.frameworks import FrameworkSource, TheirDocument
from loadstone._sources.patterns import Patterns, name_rule

__all__ = ["FrameworkSource", "Patterns", "TheirDocument", "name_rule"]
