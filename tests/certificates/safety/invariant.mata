@NFA-explicit
%Version 1
%Tracks letter.0
%Initial q0
%Final q1
q0 1 q0
q0 0 q1
q1 1 q1
