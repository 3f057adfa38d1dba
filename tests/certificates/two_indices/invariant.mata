@NFA-explicit
%Version 1
%Tracks a_t i.1 x1
%Initial q0
%Final q1
q0 -00 q0
q0 10- q0
q0 111 q1
q1 -00 q1
q1 10- q1
