"""The one screening of a table, whether it comes from a file, a frame or an array."""
