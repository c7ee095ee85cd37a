!mod$ v1 sum:ef5d61bf4893182c
module m
type::t
integer(4)::n
integer(4),allocatable::v(:)
end type
type,extends(t)::e
integer(4)::w(1_8:100_8)
end type
contains
subroutine run(this)
class(t)::this
end
subroutine run2(this)
class(t)::this
end
subroutine run3(this)
class(t),optional::this
end
end
