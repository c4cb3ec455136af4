"""`soma doctor`: tries each configured model, and recommends settings from what it finds."""
