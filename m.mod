!mod$ v1 sum:0814f09a302130e2
module m
type::t
integer(4)::k
end type
contains
subroutine s(a,n,b)
integer(4)::a(1_8:3_8)
integer(4)::n
integer(4),optional::b(0_8:)
end
end
