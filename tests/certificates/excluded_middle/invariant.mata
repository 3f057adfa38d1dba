@NFA-explicit
%Version 1
%Tracks a_s a_t z1 z3
%Prophecy 1 2 3 4
%Initial
%Final
