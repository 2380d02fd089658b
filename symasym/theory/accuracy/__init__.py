"""The errors of the approximations to a tail area, against quadrature."""
