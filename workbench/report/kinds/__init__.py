"""One module for each kind of result, each with its PRESENTER."""
