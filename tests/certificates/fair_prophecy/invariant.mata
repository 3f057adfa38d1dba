@NFA-explicit
%Version 1
%Tracks a_s a_t w1 x2 y2 z1
%Prophecy 1
%Initial q0
%Final q0 q1 q2
q0 --0001 q0
q0 0-000- q0
q0 --1001 q1
q0 -11111 q2
q0 0-1111 q2
q1 ---001 q1
q1 0-000- q1
q2 --0001 q2
q2 -11111 q2
q2 0-000- q2
q2 0-1111 q2
