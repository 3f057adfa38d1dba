@NFA-explicit
%Version 1
%Tracks a_s a_t x2 x3 z1
%Prophecy 1
%Initial
%Final
