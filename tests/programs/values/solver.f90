! Most arguments are passed by address. ADDRESS stands for any address.
module solver
  type point
    integer :: x(2)
    character(3) :: tag
  end type
  integer, volatile :: sink
contains
  subroutine t_scalars(n, x, v, flag, z)
    integer :: n
    real(8) :: x
    integer, value :: v
    logical :: flag
    complex :: z
    if (flag) sink = n + int(x) + v + int(real(z) + aimag(z))
  end subroutine

  subroutine t_texts(name, n, code)
    character(*) :: name
    integer :: n
    character(2) :: code
    sink = len_trim(name) + n + len_trim(code)
  end subroutine

  subroutine t_optional(a, b)
    integer, optional :: a
    integer, value, optional :: b
    if (present(a)) sink = a
    if (present(b)) sink = b
  end subroutine

  real function t_arrays(n, fixed, shaped, p)
    integer :: n
    real :: fixed(n), shaped(:)
    type(point) :: p
    t_arrays = sum(fixed) + sum(shaped) + sum(p%x) + len_trim(p%tag)
  end function
end module

program app
  use solver
  real, allocatable :: values(:)
  character(9) :: line = "gridlines"
  values = [1.0, 2.0]
  call t_scalars(42, 0.5d0, 7, .true., (1.0, 2.0)) ! /* shows: t_scalars(42, 0.5, 7, true, 1+2i) */
  call t_texts(line(1:4), 3, "ab") ! /* shows: t_texts("grid", 3, "ab") */
  call t_optional(1, 2) ! /* shows: t_optional(1, 2) */
  call t_optional() ! /* shows: t_optional(NULL, NULL) */
  ! /* shows: t_arrays(2, ADDRESS, ADDRESS, {x = {4, 5}, tag = "end"}) = 18 */
  sink = int(t_arrays(2, values, values, point([4, 5], "end")))
end program
