@NFA-explicit
%Version 1
%Tracks a_s a_t x1
%Initial
%Final
