"""`doctor`: will Pi load this package, and does every reference in it resolve?"""
