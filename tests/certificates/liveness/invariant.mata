@NFA-explicit
%Version 1
%Tracks a_t x1 y1
%Initial q0
%Final q1 q2
q0 100 q1
q0 111 q2
q0 000 q3
q0 011 q4
q2 011 q2
q3 100 q1
q3 000 q3
q4 111 q2
q4 011 q4
