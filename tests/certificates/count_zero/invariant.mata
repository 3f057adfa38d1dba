@NFA-explicit
%Version 1
%Tracks a_t x1
%Balance zero 1:2 0:-1
%Initial q0
%Final q0
q0 -1 q0
