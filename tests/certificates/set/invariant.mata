@NFA-explicit
%Version 1
%Tracks a_t I.1 x1
%Initial q0
%Final q0
q0 -01 q0
q0 1-1 q0
