! The tank for AUTO-07p, from its rest at D = 0.
subroutine func(ndim, u, icp, par, ijac, f, dfdu, dfdp)
  implicit none
  integer, intent(in) :: ndim, icp(*), ijac
  double precision, intent(in) :: u(ndim), par(*)
  double precision, intent(out) :: f(ndim)
  double precision, intent(inout) :: dfdu(ndim, ndim), dfdp(ndim, *)
  double precision :: burn

  burn = par(1) * (1 - u(1)) * exp(u(2))
  f = [burn - u(1), par(2) * burn - 3 * u(2)]
end subroutine

subroutine stpnt(ndim, u, par, t)
  implicit none
  integer, intent(in) :: ndim
  double precision, intent(inout) :: u(ndim), par(*)
  double precision, intent(in) :: t

  par(1:2) = [0, 14]
  u = 0
end subroutine
