"""The widgets that screens are made of. Each draws what a function in views/ gives it."""
