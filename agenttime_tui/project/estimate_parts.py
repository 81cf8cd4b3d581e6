"""The parts of an estimate, by their names in `estimate.md`. Its reader is slow to import."""

BUILD, CHECK, RELEASE = "build and integrate", "verify and fix", "release"
