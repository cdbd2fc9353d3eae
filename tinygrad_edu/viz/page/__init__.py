"""The web page that shows both kinds of slides."""
