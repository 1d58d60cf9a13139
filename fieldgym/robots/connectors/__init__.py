"""Connectors as data: a shipped name or a TOML file gives plugs, sockets and their numbers."""

from fieldgym.robots.connectors.connector import Connector
from fieldgym.robots.connectors.kind import Kind
from fieldgym.robots.connectors.loading import connector_files, load_connector

__all__ = ["Connector", "Kind", "connector_files", "load_connector"]
