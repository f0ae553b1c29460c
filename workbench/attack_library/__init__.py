"""Private: the ways to edit a text so as to move its verdict. The name `attacks` is taken by the API's function."""
