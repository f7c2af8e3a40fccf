//! Real MCP servers.
