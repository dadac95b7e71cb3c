"""Fuzzes every parser with atheris. Run by `make fuzz`, outside CI."""
