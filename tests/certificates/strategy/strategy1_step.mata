@NFA-explicit
%Version 1
%Tracks a_s
%Initial q0
%Final q0
q0 0#0 q0
q0 1#1 q0
