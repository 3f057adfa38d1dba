@NFA-explicit
%Version 1
%Tracks a_t x1 y1
%Initial q0
%Final q2
q0 --0#--0 q0
q0 -01#-01 q0
q0 011#011 q0
q0 111#111 q0
q0 -01#-11 q1
q0 0-1#111 q1
q0 --1#--0 q2
q0 -11#-0- q2
q0 111#0-- q2
q1 --0#--0 q1
q1 --1#--1 q1
q1 --1#--0 q2
q2 ---#--0 q2
q2 --1#--- q2
