! The burster for AUTO-07p, from beside its rest at J = 91.
subroutine func(ndim, u, icp, par, ijac, f, dfdu, dfdp)
  implicit none
  integer, intent(in) :: ndim, icp(*), ijac
  double precision, intent(in) :: u(ndim), par(*)
  double precision, intent(out) :: f(ndim)
  double precision, intent(inout) :: dfdu(ndim, ndim), dfdp(ndim, *)

  f(1) = (par(1) - 2.2d0 * (1 + tanh((u(1) + 1.2d0) / 18)) * (u(1) - 120) &
          - 8 * u(2) * (u(1) + 84) - 2 * (u(1) + 60)) / 20
  f(2) = 0.04d0 * ((1 + tanh((u(1) - 2) / 30)) / 2 - u(2)) * cosh((u(1) - 2) / 60)
end subroutine

subroutine stpnt(ndim, u, par, t)
  implicit none
  integer, intent(in) :: ndim
  double precision, intent(inout) :: u(ndim), par(*)
  double precision, intent(in) :: t

  par(1) = 91
  u = [-26.2551d0, 0.131967d0]
end subroutine
