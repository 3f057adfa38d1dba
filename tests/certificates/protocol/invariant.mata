@NFA-explicit
%Version 1
%Tracks token pc.0
%Initial q0
%Final q1
q0 00 q0
q0 1- q1
q1 00 q1
