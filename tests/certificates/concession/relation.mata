@NFA-explicit
%Version 1
%Tracks a_t x1 conceded
%Initial q0
%Final q1 q2
q0 --0#--0 q0
q0 --0#--1 q1
q0 -01#-11 q2
q0 101#0-1 q2
q0 -11#-11 q3
q0 001#001 q3
q0 101#101 q3
q1 --0#--- q1
q2 --0#--0 q2
q2 --1#--1 q2
q3 -01#-11 q2
q3 101#0-1 q2
q3 --0#--0 q3
q3 -11#-11 q3
q3 001#001 q3
q3 101#101 q3
