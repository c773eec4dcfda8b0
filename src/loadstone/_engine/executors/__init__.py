"""Where the stateless work is done: sending a request, parsing a file, rendering a page."""
