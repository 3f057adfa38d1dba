@NFA-explicit
%Version 1
%Tracks a_s a_t x2 x3 z1
%Prophecy 1
%Initial q0
%Final q0
q0 -0110 q0
q0 -1011 q0
