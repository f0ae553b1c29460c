"""The built-in back ends, one package each."""
