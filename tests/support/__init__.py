"""All the code that tests share, one job to a module. docs/testing.md lists them."""
