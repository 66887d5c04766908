"""The home, and the settings in its `config.toml`."""

from hamwise.config.settings import Settings, default_home

__all__ = ["Settings", "default_home"]
