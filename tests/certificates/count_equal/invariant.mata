@NFA-explicit
%Version 1
%Tracks a_s a_t x1 balanced1
%Balance 1=2 1:1
%Initial q0
%Final q0
q0 --11 q0
