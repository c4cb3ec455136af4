"""Live text: what of a reply may reach the client before the reply is whole."""
