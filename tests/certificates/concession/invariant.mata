@NFA-explicit
%Version 1
%Tracks a_t x1 conceded
%Initial q0
%Final q1
q0 001 q0
q0 101 q1
q1 001 q1
