"""Reading files, and writing results safely."""
