"""`doctor`: will the host load this package, and does every reference in it resolve?"""
