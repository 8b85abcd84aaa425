! The reactor for AUTO-07p, with its exact derivatives.
subroutine func(ndim, u, icp, par, ijac, f, dfdu, dfdp)
  implicit none
  integer, intent(in) :: ndim, icp(*), ijac
  double precision, intent(in) :: u(ndim), par(*)
  double precision, intent(out) :: f(ndim)
  double precision, intent(inout) :: dfdu(ndim, ndim), dfdp(ndim, *)
  double precision :: speed, burn

  speed = exp(u(2))
  burn = par(1) * (1 - u(1)) * speed
  f = [burn - u(1), 14 * burn - 3 * u(2)]
  if (ijac == 0) return
  dfdu(:, 1) = [-par(1) * speed - 1, -14 * par(1) * speed]
  dfdu(:, 2) = [burn, 14 * burn - 3]
  if (ijac == 1) return
  dfdp(:, 1) = [1, 14] * (1 - u(1)) * speed
end subroutine

subroutine stpnt(ndim, u, par, t)
  implicit none
  integer, intent(in) :: ndim
  double precision, intent(inout) :: u(ndim), par(*)
  double precision, intent(in) :: t

  par(1) = 0
  u = 0
end subroutine
