"""`pgpnet explain`: why each pill got its name."""
