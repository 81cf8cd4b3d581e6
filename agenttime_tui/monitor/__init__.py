"""The watch loop, replay and notices. Only this package makes a snapshot."""
