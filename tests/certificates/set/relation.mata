@NFA-explicit
%Version 1
%Tracks a_t I.1 x1
%Initial
%Final
