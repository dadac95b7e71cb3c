"""What known trainers print: verl's lines, dicts, boxed tables and banners."""
