! AUTO links against these four, which no run here needs.
subroutine bcnd
end subroutine

subroutine icnd
end subroutine

subroutine fopt
end subroutine

subroutine pvls
end subroutine
