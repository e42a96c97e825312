"""Receipts as text, Markdown, JSON and HTML."""
