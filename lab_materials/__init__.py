"""The bundled labs."""
