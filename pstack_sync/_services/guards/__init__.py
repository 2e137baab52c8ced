"""Mutation tests of the checker, on a real port."""
