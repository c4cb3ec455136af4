"""All the I/O: the web app, its server, the HTTP client, the store and the inspector."""
