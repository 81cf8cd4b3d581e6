"""Estimates of a workflow before its launch, and audits of them afterwards."""
