@NFA-explicit
%Version 1
%Tracks a_s a_t x1
%Initial q0
%Final q0
q0 0-1 q0
