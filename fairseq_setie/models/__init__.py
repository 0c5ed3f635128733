"""The kinds of model. `kind` has their protocol, `table` lists them, and each has a package."""
