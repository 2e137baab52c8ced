"""How each host loads a package. What data can say of a host is in `data/hosts/`."""
