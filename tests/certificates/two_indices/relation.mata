@NFA-explicit
%Version 1
%Tracks a_t i.1 x1
%Initial
%Final
