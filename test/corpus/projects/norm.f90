! The distance between two vectors, and a step of one towards the other.
real function distance(x, y)
  real, intent(in) :: x(:), y(:)
  distance = sqrt(sum((x - y)**2))
end function

subroutine approach(x, y, rate)
  real, intent(inout) :: x(:)
  real, intent(in) :: y(:), rate
  x = x + rate * (y - x)
end subroutine
